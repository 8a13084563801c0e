# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Completion for oractl. It asks the program for its commands and options, so it is never behind.

_oractl_commands() {
	"$1" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z-]*\) .*/\1/p'
}

_oractl_probes() {
	"$1" list-probes --format csv 2>/dev/null | sed '1d; s/,.*//'
}

# The kinds of probe, from add-probe's "WHAT is waits, lio, ... kernel:FUNCTION ...".
_oractl_kinds() {
	ARGP_HELP_FMT=rmargin=9999 "$1" add-probe --help | sed -n 's/^WHAT is \([^.]*\)\..*/\1/p' |
		sed 's/(or its parts//; s/:[A-Z:]*/:/g' | _oractl_choices
}

# The words of a list such as "text (default), json, or html for a flame graph".
_oractl_choices() {
	sed -E 's/\([^)]*\)//g; s/ (or|and) /,/g' | tr , '\n' | sed -En 's/^ *([a-z0-9:]+).*/\1/p'
}

# $2 is the option's line of help.
_oractl_value() {
	local placeholder text

	read -r placeholder text <<<"${2#*=}"
	case $placeholder in
	FILE) _filedir ;;
	DIR | FOLDER) _filedir -d ;;
	PID*) _pids ;;
	WHAT) candidates=$(_oractl_kinds "$1") ;;
	FORMAT) candidates=$(_oractl_choices <<<"$text") ;;
	*) [[ $text != *"these of "* ]] || candidates=$(_oractl_choices <<<"${text#*these of }") ;;
	esac
}

# $2 is the command's line of usage.
_oractl_argument() {
	case $2 in
	*WHAT*) candidates=$(_oractl_kinds "$1") ;;
	*NAME*) candidates=$(_oractl_probes "$1") ;;
	*FILE*) _filedir ;;
	esac
}

_oractl() {
	# shellcheck disable=SC2034 # _init_completion sets them all
	local cur prev words cword split
	local candidates help option word i

	_init_completion -s -n : || return
	for ((i = 2; i < COMP_CWORD; i++)); do
		if [[ ${COMP_WORDS[i]} == -- ]]; then
			_command_offset $((i + 1))
			return
		fi
	done
	if ((cword == 1)) || [[ ${words[1]} == help ]]; then
		candidates="$(_oractl_commands "$1") --help --version"
	else
		help=$(ARGP_HELP_FMT=rmargin=9999 "$1" "${words[1]}" --help 2>/dev/null)
		if [[ $prev =~ ^-[-a-z0-9]+$ ]]; then
			option=$(grep -E -m1 -- "^  (    |-., )$prev=|^  $prev, --[-a-z0-9]*=" <<<"$help")
		fi
		if [[ $option ]]; then
			_oractl_value "$1" "$option"
		elif [[ $cur == -* ]]; then
			candidates=$(sed -En 's/^  (    |-., )(--[-a-z0-9]+).*/\2/p' <<<"$help")
		else
			_oractl_argument "$1" "${help%%$'\n'*}"
		fi
	fi
	# Not by compgen, which would expand a probe's name as the shell does.
	while read -r word; do
		[[ $word && $word == "$cur"* ]] && COMPREPLY+=("$(printf %q "$word")")
	done <<<"${candidates// /$'\n'}"
	[[ ${COMPREPLY[0]-} != *: ]] || compopt -o nospace
	__ltrim_colon_completions "$cur"
}

complete -F _oractl oractl
