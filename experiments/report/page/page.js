// Lays out the report from its embedded data. Text goes in as text alone.
/* global pageWidth, isNarrow, withMicro, addExports, columnsOf, drawBars, drawChart, drawIntervals,
   drawTopology, drawTree */

// About how many letters its rows need, if text may wrap.
function lettersAcross({ rows, text }) {
  const longest = (cell, i, isHeading) =>
    (isHeading || text.includes(i) ? d3.max(cell.split(" "), (word) => word.length) : cell.length);
  return d3.sum(rows[0], (_, i) => 2 + d3.max(rows, (row, at) => longest(row[i], i, at === 0)));
}

function drawTable(parent, block) {
  const [headings, ...rows] = block.rows;
  const figure = parent.append("figure");
  const table = figure.append("div").attr("class", "scroll").attr("tabindex", 0)
    .attr("role", "region").attr("aria-label", block.title).append("table");
  // One that a phone cannot hold has each row as a list.
  const isStacked = isNarrow() && lettersAcross(block) * 8 > pageWidth();
  table.classed("stacked", isStacked);
  const addCells = (row, tag, cells) => cells.forEach((cell, i) =>
    row.append(tag).classed("text", block.text.includes(i)).text(withMicro(cell))
      .classed("prose", block.text.includes(i) && cell.length > 48)
      .attr("data-heading", isStacked && !(i === 0 && block.text.includes(0))
        ? withMicro(headings[i]) : null));
  addCells(table.append("thead").append("tr"), "th", headings);
  const body = table.append("tbody");
  rows.forEach((cells, i) => {
    const goesOn = block.isGrouped && i > 0 && rows[i - 1][0] === cells[0];
    const row = body.append("tr").classed("first", !goesOn);
    addCells(row, "td", goesOn ? ["", ...cells.slice(1)] : cells);
  });
  addExports(figure, block.title, () => columnsOf(block.rows, (i) => block.text.includes(i)));
}

// Each row is its first cell in bold, over a list of the rest.
function drawRecords(parent, { title, rows: [headings, ...rows] }) {
  const figure = parent.append("figure");
  for (const [first, ...cells] of rows) {
    figure.append("h3").text(first);
    const list = figure.append("dl");
    cells.forEach((cell, i) => {
      if (!cell) return;
      list.append("dt").text(headings[i + 1]);
      list.append("dd").text(cell);
    });
  }
  addExports(figure, title, () => [headings, ...rows]);
}

function drawChoice(parent, { what, options }, context) {
  const list = options.length > 1 && parent.append("label").text(`${what}: `).append("select");
  const isNamed = list || (what !== "Run" && options[0].label);
  if (!list && isNamed) parent.append("p").append("strong").text(options[0].label);
  const place = parent.append("div");
  const show = (index) => drawBlocks(place.text(""), options[index].blocks,
    isNamed ? [options[index].label, ...context] : context);
  if (list) {
    list.selectAll("option").data(options).join("option").text((option) => withMicro(option.label));
    list.on("change", () => show(list.property("selectedIndex")));
  }
  show(0);
}

function drawFolded(parent, block, context) {
  const details = parent.append("details");
  details.append("summary").text(block.summary);
  drawBlocks(details, block.blocks, context);
}

const DRAWERS = {
  bars: drawBars,
  chart: drawChart,
  choice: drawChoice,
  folded: drawFolded,
  intervals: drawIntervals,
  listing: (parent, block) => parent.append("pre").attr("tabindex", 0).text(block.text),
  paragraph: (parent, block) => parent.append("p").text(block.text),
  records: drawRecords,
  table: drawTable,
  topology: drawTopology,
  tree: drawTree,
};

// `context` has what was chosen to show them. It goes into each title and each file's name.
function drawBlocks(parent, blocks, context) {
  for (const block of blocks) {
    const { title = "" } = block;
    const isInTitle = (label) => ` ${title},`.replace(/,/g, " ")
      .includes(` ${label},`.replace(/,/g, " "));
    const whole = [title, ...context.filter((label) => !isInTitle(label))].join(", ");
    DRAWERS[block.type](parent, { ...block, title: whole }, context);
  }
}

const idOf = (title) => title.toLowerCase().replace(/\W+/g, "-");

function drawSections(sections) {
  const main = d3.select("main").text("");
  for (const { title, note, blocks } of sections) {
    const section = main.append("section").attr("id", idOf(title));
    section.append("h2").text(title);
    if (note) section.append("p").attr("class", "note").text(note);
    drawBlocks(section, blocks, []);
  }
}

function drawPage(data) {
  document.title = `${data.title} - Weir`;
  d3.select("#title").text(data.title);
  const [, answer, rest] = /^(.*?(?:\.(?= )|$))(.*)$/s.exec(data.verdict);
  d3.select("#verdict").text(answer).classed("passed", data.passed)
    .classed("caveat", data.hasCaveat).append("span").text(rest);
  d3.select("#summary").text(data.summary);
  const remarks = [...data.problems, ...data.warnings.map((warning) => `Warning: ${warning}`)];
  d3.select("#problems").selectAll("li").data(remarks).join("li").text((remark) => remark);
  d3.select("nav").selectAll("a").data(data.sections).join("a")
    .attr("href", ({ title }) => `#${idOf(title)}`).text(({ title }) => title);
  let width = pageWidth();
  drawSections(data.sections);
  // As when a phone is turned. A scroll bar's coming or going is not worth the reader's choices.
  addEventListener("resize", () => {
    if (Math.abs(pageWidth() - width) < 30) return;
    width = pageWidth();
    drawSections(data.sections);
  });
}

drawPage(JSON.parse(document.getElementById("data").textContent));
