# For help.awk: writes a command as a subsection of a manual page.

function roff(text) {
  gsub(/\\/, "\\e", text)
  gsub(/-/, "\\-", text)
  gsub(/'/, "\\(aq", text)
  while (match(text, /`[^`]*`/))
    text = substr(text, 1, RSTART - 1) "\\fB" substr(text, RSTART + 1, RLENGTH - 2) "\\fR" \
           substr(text, RSTART + RLENGTH)
  return "\\&" text
}

# Boost writes a heading like "-j [ --jobs ] N (=2)".
function write_usage(arguments) {
  print ".SS " roff(command)
  print "\\fB" roff(command) "\\fR" roff(arguments)
}

function write_option(names, value, preset, description) {
  print ".TP"
  print "\\fB" roff(names) "\\fI" roff(value) "\\fR" roff(preset == "" ? "" : " (default: " preset ")")
  print roff(description)
}

function write_line(text, starts_paragraph) {
  if (starts_paragraph) print ".PP"
  print (text ~ /^ / ? ".nf\n" roff(text) "\n.fi" : roff(text))
}

function write_end() {}
