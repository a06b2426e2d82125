# For help.awk: writes a command as a section of docs/reference/options.md.

function cell(text) {
  gsub(/\|/, "\\|", text)
  return " " text " |"
}

function code(text) { return text == "" ? "" : "`" text "`" }

function write_usage(arguments) { print "\n### " command "\n\n```text\n" command arguments "\n```" }

function write_option(names, value, preset, description) {
  if (!option_count++) print "\n| Option | Default | Meaning |\n|---|---|---|"
  sub(/, /, "`, `", names)
  print "|" cell(code(names value)) cell(code(preset)) cell(description)
}

# Indented lines are laid out in columns, so they go in a block.
function write_line(text, starts_paragraph,    is_indented) {
  is_indented = sub(/^  /, "", text)
  if (starts_paragraph || is_indented != in_block) {
    write_end()
    print (is_indented ? "\n```text" : "")
    in_block = is_indented
  }
  print text
}

function write_end() {
  if (in_block) print "```"
  in_block = 0
}
