#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# Loads pmutab into the running kernel, checks what it adds to sysfs, and unloads it. Run it as
# root. The module is the file that PMUTAB_KO names, else the one built in this tree, else
# modprobe's. `make check` runs it in guests only.

# shellcheck disable=SC2317 # check() calls the tests by name.
set -u
export LC_ALL=C
KSFT_SKIP=4
DEVICES=/sys/bus/event_source/devices
STATUS=/sys/module/pmutab/pmus
built=$(dirname "$0")/../../pmutab.ko
[ ! -f "$built" ] || : "${PMUTAB_KO:=$built}"
number=0
failed=0

skip_all() {
	printf '1..1\nok 1 sysfs # SKIP %s\n' "$1"
	exit $KSFT_SKIP
}

# Runs a function, whose output explains a failure or a skip. Any error message is a failure.
check() {
	number=$((number + 1))
	errors=$("$1" 2>&1 >"$work/output")
	case $?$errors in
	0) echo "ok $number $1" ;;
	"$KSFT_SKIP") echo "ok $number $1 # SKIP $(cat "$work/output")" ;;
	*)
		echo "$errors" | cat - "$work/output" | sed -n '1,20s/^./# &/p'
		echo "not ok $number $1"
		failed=1
		;;
	esac
}

load() {
	if [ -n "${PMUTAB_KO:-}" ]; then
		insmod "$PMUTAB_KO" "$@"
	else
		modprobe pmutab "$@"
	fi
}

unload() {
	[ ! -d /sys/module/pmutab ] || rmmod pmutab
}

# Lines of "PMU/events/NAME:CONTENT", and a line for each directory.
snapshot() (
	cd $DEVICES || exit
	for directory in */events; do
		[ ! -d "$directory" ] || { echo "$directory" && grep -r '' "$directory"; }
	done | sort
)

# The lines of standard input that a file lacks.
not_in() {
	awk -v file="$1" 'BEGIN { while ((getline line <file) > 0) seen[line] } !($0 in seen)'
}

added() {
	snapshot | not_in "$work/before" | grep :
}

no_output() {
	! grep .
}

kernel_files_are_unchanged() {
	snapshot >"$work/after"
	not_in "$work/after" <"$work/before" | no_output
}

status_counts_the_added_files() {
	for status in "$STATUS"/*; do
		files=$(grep -c "^${status##*/}/" "$work/events")
		echo "${status##*/} has $files new files"
		[ "$files" = "$(cat "$status/events")" ] && grep . "$status/model" || return 1
	done
}

names_and_contents_follow_the_abi() {
	term='[a-z_0-9]+=0x[0-9a-f]+'
	grep -Ev "/events/[a-z][a-z0-9_.-]*:$term(,$term)*\$" "$work/events" | no_output
}

no_name_differs_only_in_case() {
	snapshot | cut -d: -f1 | tr '[:upper:]' '[:lower:]' | sort | uniq -d | no_output
}

terms_are_in_format() {
	awk -F '[/:,]' '{ for (i = 4; i <= NF; i++) print $1 "/format/" $i }' "$work/events" |
		cut -d= -f1 | grep -v '/config[12]*$' | sort -u | while read -r file; do
		[ -f "$DEVICES/$file" ] || echo "no $file"
	done | no_output
}

files_are_read_only() {
	sed "s|:.*||; s|^|$DEVICES/|" "$work/added" | xargs -r stat -c '%a %n' | grep -v '^444 ' |
		no_output
}

sysfs_is_restored_by_unloading() {
	unload && snapshot | cmp "$work/before" -
}

events_parameter_filters() {
	first=$(sed -n '1s/:.*//p' "$work/events")
	if [ -z "$first" ]; then
		echo "the kernel names every event already"
		return "$KSFT_SKIP"
	fi
	load "events=${first##*/}" || return 1
	grep -E "/events/${first##*/}(.scale|.unit)?:" "$work/added" >"$work/wanted"
	added | cmp "$work/wanted" - && unload
}

echo "KTAP version 1"
[ "$(id -u)" = 0 ] || skip_all "loading a module needs root"
[ ! -d /sys/module/pmutab ] || skip_all "pmutab is in use; unload it first"
[ -n "${PMUTAB_KO:-}" ] || modinfo pmutab >/dev/null 2>&1 ||
	skip_all "pmutab.ko is not installed, and PMUTAB_KO is not set"

work=$(mktemp -d) || exit 1
trap 'unload; rm -rf "$work"' EXIT
trap 'exit 1' HUP INT TERM
snapshot >"$work/before"

if ! error=$(load 2>&1); then
	case $error in
	*"No such device"*) skip_all "no core PMU has an event list; see dmesg" ;;
	esac
	printf '1..1\n# %s\nnot ok 1 load\n' "$error"
	exit 1
fi
added >"$work/added"
grep -Ev '\.(scale|unit):' "$work/added" >"$work/events"

echo "1..8"
check kernel_files_are_unchanged
check status_counts_the_added_files
check names_and_contents_follow_the_abi
check no_name_differs_only_in_case
check terms_are_in_format
check files_are_read_only
check sysfs_is_restored_by_unloading
check events_parameter_filters
exit $failed
