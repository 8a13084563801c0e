# SPDX-License-Identifier: GPL-2.0
# Turns argp's help, with no line wrapped, into the body of a man page. Takes name and summary.

function escape(text) {
	gsub(/\\/, "\\e", text)
	gsub(/-/, "\\-", text)
	gsub(/'/, "\\(aq", text)
	return text ~ /^\./ ? "\\&" text : text
}

function prose(text,    words, count, i, line) {
	count = split(text, words, " ")
	for (i = 1; i <= count; i++) {
		if (line != "" && length(escape(line " " words[i])) > 78) {
			print escape(line)
			line = ""
		}
		line = line == "" ? words[i] : line " " words[i]
	}
	if (line != "")
		print escape(line)
}

function end_literal() {
	if (in_literal)
		print ".fi"
	in_literal = 0
}

# Starts a section, or else a paragraph if one is due.
function enter(wanted) {
	if (section != wanted) {
		end_literal()
		print ".SH " wanted
	} else if (gap) {
		end_literal()
		print ".PP"
	}
	section = wanted
	gap = 0
}

BEGIN {
	enter("NAME")
	print escape(name) " \\-"
	prose(tolower(substr(summary, 1, 1)) substr(summary, 2))
}

/^$/ {
	gap = 1
	next
}

/^(Usage|  or): / {
	gap = 1
	enter("SYNOPSIS")
	print ".B " $2 " " escape($3)
	$1 = $2 = $3 = ""
	prose($0)
	next
}

# Up to --usage, which comes last, indented lines are options and their headings.
!past_options && /^  (    |-., )--|^  -[^ -]/ {
	gap = 0
	enter("OPTIONS")
	sub(/^ */, "")
	past_options = $1 == "--usage"
	end = match($0 "  ", /  /)
	tag = escape(substr($0, 1, end - 1))
	sub(/=/, "\\fR=\\fI", tag)
	print ".TP\n\\fB" tag "\\fR"
	prose(substr($0, end))
	next
}

!past_options && /^ [^ ]/ {
	gap = 0
	enter("OPTIONS")
	gsub(/^ |:$/, "")
	print ".SS " escape($0)
	next
}

# The text of an option too long to have it beside.
!past_options && section == "OPTIONS" {
	prose($0)
	next
}

/^Examples?:$/ {
	enter("EXAMPLES")
	next
}

/^ / {
	enter(section)
	if (!in_literal)
		print ".nf"
	in_literal = 1
	print escape($0)
	next
}

{
	enter(!past_options ? "DESCRIPTION" : section == "OPTIONS" ? "NOTES" : section)
	end_literal()
	prose($0)
}

END {
	enter("SEE ALSO")
	print ".BR oractl (8)"
}
