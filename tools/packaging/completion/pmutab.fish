# SPDX-License-Identifier: GPL-2.0-only

function __pmutab_complete
    set -l words (commandline -opc)
    set -l partial (commandline -ct | string trim -l -c "'\"")
    "@LIBEXECDIR@/complete" $words[2..] "$partial" | string match -r '.+'
    or __fish_complete_path "$partial"
end

complete -c pmutab -f -a '(__pmutab_complete)'
