# Reads the --help of `command`. A second file writes it out, by defining these functions:
#   write_usage(arguments), write_option(names, value, preset, description),
#   write_line(text, starts_paragraph) and write_end().

# Boost writes a heading like "-j [ --jobs ] N (=2)".
function read_option(heading, description,    preset) {
  sub(/ +$/, "", heading)
  if (match(heading, / \(=.*\)$/)) {
    preset = substr(heading, RSTART + 3, RLENGTH - 4)
    heading = substr(heading, 1, RSTART - 1)
  }
  if (sub(/ \[ --/, ", --", heading)) sub(/ \]/, "", heading)
  gsub(/ +/, " ", description)
  gsub(/^ | $/, "", description)
  match(heading, /--[^ ]+/)
  write_option(substr(heading, 1, RSTART + RLENGTH - 1), substr(heading, RSTART + RLENGTH), preset,
               description)
}

{ sub(/ +$/, ""); lines[NR] = $0 }
# Every command has this option, so it shows where the descriptions begin.
/^  -h \[ --help \]/ { column = index($0, "show") }

END {
  if (!column) {
    print command " --help lists no options" >"/dev/stderr"
    exit 1
  }
  write_usage(substr(lines[1], index(lines[1], command) + length(command)))
  for (i = 2; i <= NR; i++) {
    line = lines[i]
    if (line == "") {
      in_options = in_paragraph = 0
    } else if (line == "Options:") {
      in_options = 1
    } else if (!in_options) {
      write_line(line, !in_paragraph++)
    } else if (line !~ /^  -h /) {
      # A heading that is too long for its column has the line to itself.
      end = substr(line, column - 1) ~ /^ [^(]/ ? column : length(line) + 1
      text = substr(line, end)
      while (lines[i + 1] ~ /^   /) text = text lines[++i]
      read_option(substr(line, 3, end - 3), text)
    }
  }
  write_end()
}
