// The buttons that save a figure, and its data.
/* exported addExports, columnsOf */

// A spreadsheet would run text that starts like a formula.
function csvCell(cell) {
  const isFormula = typeof cell === "string" && /^[=+\-@'\t\r]/.test(cell);
  return isFormula && !/^[+-]?[\d.]+%?$/.test(cell) ? `'${cell}` : cell;
}

// Cells that hold two numbers, and what each one's column is called.
const PAIRS = [
  { form: /^(\S+) \u00b1 (\S+)$/, first: "", second: ", margin" },
  { form: /^([\d.]+) \u2192 ([\d.]+)$/, first: ", before", second: ", after", repeats: true },
  { form: /^([+-]?\d.*) to ([+-]?\d.*)$/, first: ", low", second: ", high" },
];

// A table for a program: one number to a cell, and a heading of its own for each column.
function columnsOf([headings, ...rows], isText) {
  const columns = headings.flatMap((heading, i) => {
    const cells = rows.map((row) => (row[i] === "-" ? "" : row[i]));
    // A heading that repeats is about the column before it.
    const repeats = i > 0 && headings.filter((other) => other === heading).length > 1;
    const name = !heading ? (i === 0 ? "name" : "remark")
      : repeats ? `${headings[i - 1].replace(/ \(.*\)$/, "")}, ${heading}` : heading;
    const pair = !isText(i) && PAIRS.find(({ form }) => cells.some((cell) => form.test(cell)));
    if (!pair) return [[name, ...cells]];
    const parts = cells.map((cell) => pair.form.exec(cell) || [0, cell, pair.repeats ? cell : ""]);
    return [[name + pair.first, ...parts.map((part) => part[1])],
      [name + pair.second, ...parts.map((part) => part[2])]];
  });
  return d3.transpose(columns);
}

function download(name, type, text) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([text], { type }));
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 10000);
}

// `rows` gives the figure's data, with the headings first.
function addExports(figure, title, rows) {
  const words = title.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "-");
  const name = words.slice(0, 150).replace(/^-|-$/g, "") || "figure";
  const svg = figure.select("svg").node();
  const caption = figure.append("figcaption");
  const addButton = (label, save) => caption.append("button").text(label).on("click", save)
    .attr("aria-label", `Save ${title} as ${label}`);
  if (svg) {
    addButton("SVG", () =>
      download(`${name}.svg`, "image/svg+xml", new XMLSerializer().serializeToString(svg)));
  }
  const csv = () => d3.csvFormatRows(rows().map((row) => row.map(csvCell)));
  addButton("CSV", () => download(`${name}.csv`, "text/csv", `${csv()}\n`));
}
