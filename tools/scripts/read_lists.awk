# SPDX-License-Identifier: GPL-2.0-only
#
# Reads lists, and checks them against the rules of include/pmutab/event_list.h.
# Run it with LC_ALL=C, on the lists and then on each models.h. A second script
# prints what this one leaves in its arrays:
#
#   list_stem, list_model, list_pmu, list_first, list_size    up to nr_lists
#   row_name, row_config, row_term, row_config1               up to nr_rows
#   arch_of                                                   by model

function fail(why) {
	printf "%s:%d: %s\n", FILENAME, FNR, why > "/dev/stderr"
	failed = 1
}

function start_list(    nr, part, model) {
	nr = split(file, part, ".")
	model = part[1]
	if (nr > 3 || file !~ /^[a-z0-9][a-z0-9_.-]*$/ || length(model) > 31 || length(part[2]) > 31)
		fail("a list is named MODEL.h or MODEL.PMU.h, in lower case")
	if (!(model in arch_of))
		arch_of[model] = arch
	else if (arch_of[model] != arch)
		fail("the model " model " is also in arch/" arch_of[model])
	else if (nr == 2 || model in is_plain)
		fail("a model has either MODEL.h or one MODEL.PMU.h for each PMU")
	if (nr == 2)
		is_plain[model] = 1
	list_stem[nr_lists] = substr(file, 1, length(file) - length(".h"))
	list_model[nr_lists] = model
	list_pmu[nr_lists] = nr == 3 ? part[2] : ""
	list_first[nr_lists++] = nr_rows
	previous = ""
}

function check_name(name) {
	if (name !~ /^[a-z_][a-z0-9._-]*$/ || length(name) > 127)
		fail("\"" name "\" is not a legal name: a-z or _, then up to 126 of a-z 0-9 . _ -")
	else if (name ~ /\.(scale|unit|per-pkg|snapshot)$/)
		fail("\"" name "\" ends in a suffix that sysfs keeps for an event's attributes")
	else if (name == previous)
		fail("\"" name "\" comes twice")
	else if (name < previous)
		fail("\"" name "\" is not sorted: it belongs before \"" previous "\"")
	previous = name
}

function code(text) {
	gsub(/[ ,)]/, "", text)
	if (length(text) > 18)
		fail(text " does not fit in 64 bits")
	return text
}

function add_event(    part) {
	split($0, part, "\"")
	check_name(part[2] "")
	if (length(part[4]) > 31)
		fail("the term's name is too long")
	row_name[nr_rows] = part[2] ""
	row_config[nr_rows] = code(part[3])
	row_term[nr_rows] = part[4] ""
	row_config1[nr_rows++] = part[4] == "" ? "0x0" : code(part[5])
	list_size[nr_lists - 1]++
}

function check_model_row(    part) {
	split($0, part, "\"")
	if (!(part[2] in arch_of) || arch_of[part[2]] != arch)
		fail("arch/" arch "/events has no list for the model \"" part[2] "\"")
}

BEGIN { nr_lists = nr_rows = 0 }

FNR == 1 {
	depth = split(FILENAME, path, "/")
	file = path[depth]
	in_list = path[depth - 1] == "events"
	arch = path[depth - 1 - in_list]
	in_comment = 0
	if (in_list)
		start_list()
}

in_comment || /^\/\*/ {
	in_comment = !/\*\//
	if (/\*\/.*[^ \t]/)
		fail("nothing may follow a comment on its line")
	next
}

/^$/ { next }

!in_list { check_model_row(); next }

/^EVENT\("[^"]*", 0x[0-9a-f]+\)$/ ||
/^EVENT_CONFIG1\("[^"]*", 0x[0-9a-f]+, "[a-z0-9_]+", 0x[0-9a-f]+\)$/ { add_event(); next }

{ fail("expected EVENT(\"name\", 0xcode) or EVENT_CONFIG1(\"name\", 0xcode, \"term\", 0xcode)") }

END {
	if (failed)
		exit 1
}
