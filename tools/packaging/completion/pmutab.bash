# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash

_pmutab() {
	local line=${COMP_LINE:0:COMP_POINT} words kept

	# COMP_WORDS is also split at "=" and ":", which belong to options and event names.
	read -ra words <<<"${line//[\'\"]/}"
	[[ $line != *[[:space:]] ]] || words+=("")
	mapfile -t COMPREPLY < <("@LIBEXECDIR@/complete" "${words[@]:1}")

	# Readline replaces only its own idea of the word, which is $2.
	kept=${words[-1]%"$2"}
	COMPREPLY=("${COMPREPLY[@]#"$kept"}")
}

complete -o default -o bashdefault -F _pmutab pmutab
