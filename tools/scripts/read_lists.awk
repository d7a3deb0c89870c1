# SPDX-License-Identifier: GPL-2.0-only
#
# Reads lists, and checks them against the rules of include/pmutab/event_list.h.
# Run it with LC_ALL=C, on the lists in events/, then on those in its folders, and
# then on each models.h. A second script prints what this one leaves in its arrays:
#
#   list_stem, list_model, list_pmu, list_first, list_size    up to nr_lists
#   row_name, row_config, row_term, row_config1               up to nr_rows
#   other_first, other_size                                   by folder and stem
#   box_stem, box_family, box_ids, box_folder, box_first, box_size    up to nr_boxes
#   unc_name, unc_terms, unc_scale, unc_unit                  up to nr_unc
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
	list_stem[nr_lists] = stem
	list_model[nr_lists] = model
	list_pmu[nr_lists] = nr == 3 ? part[2] : ""
	list_first[nr_lists++] = nr_rows
	is_list[stem] = 1
}

function start_other_names() {
	if (!(stem in is_list))
		fail("arch/" arch "/events has no list " file " for these names to go with")
	other_first[folder, stem] = nr_rows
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
	if (folder == "events")
		list_size[nr_lists - 1]++
	else
		other_size[folder, stem]++
}

function check_model(model) {
	if (!(model in arch_of) || arch_of[model] != arch)
		fail("arch/" arch "/events has no list for the model \"" model "\"")
}

# A box is one family of uncore PMUs in one file.
function start_box(    part) {
	split($0, part, "\"")
	if (/^PMU/)
		check_model(stem)
	if ((FILENAME, part[2], part[4]) in seen_box)
		fail("the PMU \"" part[2] "\" comes twice")
	if (length(part[4]) > 127)
		fail("the identifiers are longer than 127 characters")
	seen_box[FILENAME, part[2], part[4]] = in_box = 1
	box_stem[nr_boxes] = stem
	box_family[nr_boxes] = part[2]
	box_ids[nr_boxes] = part[4] ""
	box_folder[nr_boxes] = folder
	box_first[nr_boxes++] = nr_unc
	previous = ""
}

function add_uncore_event(    part) {
	split($0, part, "\"")
	check_name(part[2] "")
	if (!in_box)
		fail("a PMU row must come before the first event")
	if (part[4] !~ /^[a-z0-9_]+=0x[0-9a-f]+(,[a-z0-9_]+=0x[0-9a-f]+)*$/ || length(part[4]) > 127)
		fail("\"" part[4] "\" is not a list of up to 127 characters such as event=0x4,umask=0xf")
	if (part[6] != "" && length(part[2] ".scale") > 127)
		fail("the name leaves no room for .scale")
	unc_name[nr_unc] = part[2] ""
	unc_terms[nr_unc] = part[4]
	unc_scale[nr_unc] = part[6] ""
	unc_unit[nr_unc++] = part[8] ""
	box_size[nr_boxes - 1]++
}

BEGIN { nr_lists = nr_rows = nr_boxes = nr_unc = 0 }

FNR == 1 {
	depth = split(FILENAME, path, "/")
	file = path[depth]
	stem = substr(file, 1, length(file) - length(".h"))
	folder = path[depth - 1]
	in_subfolder = path[depth - 2] == "events"
	in_list = folder == "events" || in_subfolder
	in_uncore = in_subfolder && folder ~ /uncore$/
	arch = path[depth - 1 - in_list - in_subfolder]
	in_comment = in_box = 0
	previous = ""
	if (folder == "events")
		start_list()
	else if (in_subfolder && !in_uncore)
		start_other_names()
}

in_comment || /^\/\*/ {
	in_comment = !/\*\//
	if (/\*\/.*[^ \t]/)
		fail("nothing may follow a comment on its line")
	next
}

/^$/ { next }

in_uncore {
	if (/^EVENT_TERMS\("[^"]*", "[^"]*"\)$/ ||
	    /^EVENT_SCALED\("[^"]*", "[^"]*", "[0-9][0-9.e-]*", "[A-Za-z][A-Za-z\/]*"\)$/)
		add_uncore_event()
	else if (/^PMU\("[a-z0-9_,]+"\)$/ || /^SOC_PMU\("[a-z0-9_,]+", "[A-Za-z0-9_.*? -]+"\)$/)
		start_box()
	else
		fail("expected a PMU, SOC_PMU, EVENT_TERMS or EVENT_SCALED row")
	next
}

!in_list { split($0, word, "\""); check_model(word[2]); next }

/^EVENT\("[^"]*", 0x[0-9a-f]+\)$/ ||
/^EVENT_CONFIG1\("[^"]*", 0x[0-9a-f]+, "[a-z0-9_]+", 0x[0-9a-f]+\)$/ { add_event(); next }

{ fail("expected EVENT(\"name\", 0xcode) or EVENT_CONFIG1(\"name\", 0xcode, \"term\", 0xcode)") }

END {
	if (failed)
		exit 1
}
