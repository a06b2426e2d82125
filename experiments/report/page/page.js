// Lays out the report from its embedded data. Text goes in as text alone.
/* global withMicro, addExports, drawBars, drawChart, drawIntervals, drawTopology, drawTree */

function drawTable(parent, block) {
  const [headings, ...rows] = block.rows;
  const figure = parent.append("figure");
  const table = figure.append("div").attr("class", "scroll").append("table");
  const addCells = (row, tag, cells) => cells.forEach((cell, i) =>
    row.append(tag).classed("text", block.text.includes(i)).text(withMicro(cell)));
  addCells(table.append("thead").append("tr"), "th", headings);
  const body = table.append("tbody");
  rows.forEach((cells, i) => {
    const goesOn = block.isGrouped && i > 0 && rows[i - 1][0] === cells[0];
    const row = body.append("tr").classed("first", !goesOn);
    addCells(row, "td", goesOn ? ["", ...cells.slice(1)] : cells);
  });
  addExports(figure, block.title, () => block.rows);
}

function drawChoice(parent, { what, options }) {
  const list = options.length > 1 && parent.append("label").text(`${what}: `).append("select");
  if (!list && what !== "Run" && options[0].label) {
    parent.append("p").append("strong").text(options[0].label);
  }
  const place = parent.append("div");
  const show = (index) => drawBlocks(place.text(""), options[index].blocks);
  if (list) {
    list.selectAll("option").data(options).join("option").text((option) => withMicro(option.label));
    list.on("change", () => show(list.property("selectedIndex")));
  }
  show(0);
}

function drawFolded(parent, block) {
  const details = parent.append("details");
  details.append("summary").text(block.summary);
  drawBlocks(details, block.blocks);
}

const DRAWERS = {
  bars: drawBars,
  chart: drawChart,
  choice: drawChoice,
  folded: drawFolded,
  intervals: drawIntervals,
  listing: (parent, block) => parent.append("pre").text(block.text),
  paragraph: (parent, block) => parent.append("p").text(block.text),
  table: drawTable,
  topology: drawTopology,
  tree: drawTree,
};

function drawBlocks(parent, blocks) {
  for (const block of blocks) DRAWERS[block.type](parent, block);
}

function drawPage(data) {
  document.title = `${data.title} - Weir`;
  d3.select("#title").text(data.title);
  d3.select("#verdict").text(data.verdict).classed("passed", data.passed)
    .classed("caveat", data.hasCaveat);
  d3.select("#summary").text(data.summary);
  const remarks = [...data.problems, ...data.warnings.map((warning) => `Warning: ${warning}`)];
  d3.select("#problems").selectAll("li").data(remarks).join("li").text((remark) => remark);
  for (const { title, note, blocks } of data.sections) {
    const id = title.toLowerCase().replace(/\W+/g, "-");
    d3.select("nav").append("a").attr("href", `#${id}`).text(title);
    const section = d3.select("main").append("section").attr("id", id);
    section.append("h2").text(title);
    if (note) section.append("p").attr("class", "note").text(note);
    drawBlocks(section, blocks);
  }
}

drawPage(JSON.parse(document.getElementById("data").textContent));
