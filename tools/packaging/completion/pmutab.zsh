#compdef pmutab
# SPDX-License-Identifier: GPL-2.0-only

local -a found
found=(${(f)"$("@LIBEXECDIR@/complete" "${(@Q)words[2,CURRENT-1]}" "${(Q)PREFIX}")"})
if (( $#found )); then
	compadd -M 'm:{a-zA-Z}={A-Za-z}' -a found
else
	_files
fi
