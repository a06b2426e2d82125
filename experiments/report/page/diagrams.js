// The topology, and the pause tree.
/* global INK, BAD, LETTER_WIDTH, pageWidth, formatNumber, shorten, onHover, addSvg, addText,
   addLines, addLegend, addExports */
/* exported drawTopology, drawTree */

const percentOf = (share) => `${d3.format(".3~r")(100 * share)}%`;
const colourOfLoad = (load) => (load === 0 ? "#e6e9ee" : d3.interpolateBlues(0.25 + 0.75 * load));
const widthOfLoad = (load) => 0.5 + 0.8 * load;

function addStroke(parent, path, colour, width) {
  return parent.append("path").attr("d", path).attr("fill", "none").attr("stroke", colour)
    .attr("stroke-width", width);
}

// Hosts at the bottom, and each tier of switches above the last.
function placeNodes(nodes, top) {
  const tiers = d3.range(d3.max(nodes, (node) => node.tier) + 1)
    .map((tier) => nodes.filter((node) => node.tier === tier)).filter((tier) => tier.length > 0);
  const rise = Math.min(110, 440 / tiers.length);
  tiers.forEach((tier, level) => {
    const room = (pageWidth() - 20) / tier.length;
    const y = top + rise * (tiers.length - 1 - level);
    tier.forEach((node, i) => Object.assign(node, { room, y, x: 10 + room * (i + 0.5) }));
  });
  return top + rise * (tiers.length - 1);
}

// From its own node to the middle of the link, which is an arch if both ends are of one tier.
// Links inside a group are a loop.
function halfOfLink({ from, to }) {
  const middle = ((from.x + to.x) / 2).toFixed(1);
  const start = `M${from.x.toFixed(1)},${from.y}`;
  if (from === to) return `${start}c-14,-30 14,-30 0,0`;
  if (from.y !== to.y) return `${start}L${middle},${(from.y + to.y) / 2}`;
  const peak = from.y - Math.min(24, Math.abs(from.x - to.x) / 3);
  return `${start}Q${from.x},${peak} ${middle},${peak}`;
}

// A group whose name does not fit has its size.
function drawNode(svg, node) {
  const widthOf = (text) => 8 + LETTER_WIDTH * text.length;
  const label = [node.name, ...(node.count > 1 ? [`\u00d7${node.count}`] : [])]
    .find((text) => widthOf(text) + 4 < node.room);
  const [w, h] = label ? [widthOf(label), 20] : [Math.min(12, node.room * 0.8), 8];
  const box = svg.append("g");
  box.append("rect").attr("x", node.x - w / 2).attr("y", node.y - h / 2)
    .attr("width", w).attr("height", h).attr("rx", label ? 3 : 0)
    .attr("fill", label ? "white" : "#66707f").attr("stroke", label ? INK : null);
  if (label) addText(box, node.x, node.y, label, "middle");
  node.isNamed = label === node.name;
  if (!node.isNamed) onHover(box, () => node.name);
}

// By a node's part in the worst incident.
const ROLES = {
  culprit: { name: "where the worst incident began", symbol: d3.symbolTriangle, area: 110 },
  victim: { name: "a host whose flow it held up", symbol: d3.symbolDiamond, area: 55 },
};
const SPREAD_DASHES = "4 3";

function addRoleMark(parent, x, y, role) {
  const { symbol, area } = ROLES[role];
  return parent.append("path").attr("d", d3.symbol().type(symbol).size(area)())
    .attr("transform", `translate(${x},${y})`).attr("fill", role === "culprit" ? INK : "white")
    .attr("stroke", INK).attr("stroke-width", 1.5);
}

// Below a host and above a switch. The culprit is named even where its box is too small for that.
function markRole(svg, node) {
  const y = node.y + (node.tier === 0 ? 22 : -20);
  onHover(addRoleMark(svg, node.x, y, node.role), () => `${node.name}: ${ROLES[node.role].name}`);
  if (node.role !== "culprit" || node.isNamed) return;
  const half = (LETTER_WIDTH * node.name.length) / 2 + 2;
  addText(svg, Math.max(half, Math.min(node.x, pageWidth() - half)),
    y + (node.tier === 0 ? 16 : -16), node.name, "middle").attr("font-weight", "bold");
}

function plotTopology(svg, nodes, ports, caption) {
  const sample = (name, colour, width) =>
    ({ name, draw: (entry) => addStroke(entry, "M0,0H22", colour, width) });
  const marked = nodes.filter((node) => node.role);
  const spread = ports.filter((port) => port.isInIncident);
  const addSpread = (entry) =>
    addStroke(entry, "M0,0H22", INK, 2).attr("stroke-dasharray", SPREAD_DASHES);
  const top = addLegend(svg, 10, [
    ...[0, 0.5, 1].map((load) => sample(load === 0 ? "idle" : `${percentOf(load)} load`,
      colourOfLoad(load), 3 * widthOfLoad(load))),
    sample("paused; wider for longer", BAD, 8),
    ...Object.keys(ROLES).filter((role) => marked.some((node) => node.role === role))
      .map((role) => ({ name: ROLES[role].name, draw: (at) => addRoleMark(at, 11, 0, role) })),
    ...(spread.length > 0 ? [{ name: "its pauses and victims' path", draw: addSpread }] : []),
  ]);
  const bottom = placeNodes(nodes, top + (marked.length > 0 ? 44 : 26));
  const width = Math.max(0.5, Math.min(3, 40 / Math.sqrt(ports.length)));
  const describe = (port) => [
    `from ${port.from.name}`, `to ${port.to.name}`,
    ...(port.links > 1 ? [`the worst of ${port.links} links`] : []),
    `load: ${percentOf(port.load)}`, `paused: ${percentOf(port.paused)}`,
    `peak queue: ${formatNumber(port.peak / 1000)} KB`, `drops: ${port.drops}`].join("\n");
  const addLayer = (shown) => svg.append("g").attr("fill", "none").selectAll("path").data(shown)
    .join("path").attr("d", halfOfLink).call(onHover, describe);
  // What matters is drawn last, over the rest.
  const sorted = [...ports].sort((a, b) => a.paused - b.paused || a.load - b.load);
  const paused = sorted.filter((port) => port.paused > 0);
  const addLoads = (shown) =>
    addLayer(shown).attr("stroke", (port) => colourOfLoad(port.load))
      .attr("stroke-width", (port) => width * widthOfLoad(port.load));
  addLoads(sorted.filter((port) => port.paused === 0));
  addLayer(paused).attr("stroke", BAD)
    .attr("stroke-width", (port) => width * (2 + 3 * Math.sqrt(port.paused)));
  if (width >= 2) addLoads(paused.filter((port) => !port.isInIncident));
  // Both halves, so that the way has no gaps.
  const otherHalves = ports.filter((port) =>
    spread.some(({ from, to }) => from === port.to && to === port.from));
  addLayer([...spread, ...otherHalves]).attr("stroke", INK)
    .attr("stroke-width", Math.max(1.5, width * 0.7)).attr("stroke-dasharray", SPREAD_DASHES);
  nodes.forEach((node) => drawNode(svg, node));
  marked.forEach((node) => markRole(svg, node));
  const end = bottom + (marked.some((node) => node.tier === 0) ? 56 : 26);
  return end + addLines(svg, 10, end, caption, pageWidth() - 20);
}

function drawTopology(parent, block) {
  const nodes = block.nodes.map(([name, tier, count, role]) => ({ name, tier, count, role }));
  const ports = block.ports.map(([from, to, links, load, paused, peak, drops, isInIncident]) =>
    ({ from: nodes[from], to: nodes[to], links, load, paused, peak, drops, isInIncident }));
  const figure = parent.append("figure");
  addSvg(figure, block.title, (svg) => plotTopology(svg, nodes, ports, block.caption));
  addExports(figure, block.title, () => [
    ["from", "to", "links", "utilisation", "pause_share", "queue_peak_bytes", "drops"],
    ...ports.map((p) => [p.from.name, p.to.name, p.links, p.load, p.paused, p.peak, p.drops]),
  ]);
}

// Each port once, since pauses may go round in a circle; and of many branches, the longest paused.
function growTree(block) {
  const seen = new Set([block.root]);
  const root = { name: block.root, children: [] };
  const reached = [root];
  for (const node of reached) {
    const below = block.pauses.filter(([port, behind]) => behind === node.name && !seen.has(port))
      .sort((a, b) => b[2] - a[2]);
    const room = reached.length > 40 ? 1 : 8;
    for (const [name, , paused] of below.slice(0, room)) {
      seen.add(name);
      node.children.push({ name, paused, children: [] });
    }
    reached.push(...node.children);
    if (below.length > room) node.children.push({ name: `and ${below.length - room} more` });
  }
  return d3.hierarchy(root);
}

function inWords(microseconds) {
  const [unit, size] = [["s", 1e6], ["ms", 1e3]].find(([, each]) => microseconds >= each) ||
    ["\u00b5s", 1];
  return `${d3.format(",.3~r")(microseconds / size)} ${unit}`;
}

// A line for each port, indented below the one that paused it.
function plotTree(svg, block) {
  const root = growTree(block);
  const indent = Math.min(28, pageWidth() / 4 / Math.max(1, root.height));
  const longest = d3.max(block.pauses, ([, , paused]) => paused) || 1;
  const [links, ports] = [svg.append("g"), svg.append("g")];
  let bottom = 12;
  root.eachBefore((node) => {
    const { name, paused } = node.data;
    const time = paused ? `paused ${inWords(paused)}` : "";
    const remark = node.depth === 0 ? "where it began" : time;
    Object.assign(node, { x: 10 + indent * node.depth, y: bottom });
    if (node.parent) {
      addStroke(links, `M${node.parent.x},${node.parent.y}V${node.y}H${node.x}`, "#e8a5a5",
        1 + (5 * (paused || 0)) / longest);
    }
    const line = ports.append("g");
    line.append("circle").attr("cx", node.x).attr("cy", node.y).attr("r", 5)
      .attr("fill", node.depth === 0 ? INK : BAD);
    const room = Math.floor((pageWidth() - node.x - 14) / LETTER_WIDTH) - remark.length - 1;
    addText(line, node.x + 10, node.y, shorten(name, room));
    addText(line, Math.min(pageWidth(), 560) - 2, node.y, remark, "end");
    onHover(line, () => `${name}\n${remark}`);
    bottom += 22;
  });
  return bottom - 6;
}

function drawTree(parent, block) {
  const figure = parent.append("figure");
  addSvg(figure, block.title, (svg) => plotTree(svg, block));
  addExports(figure, block.title, () => [["port", "paused_by", "paused_us"],
    // No switch times the pauses that it sends to a host.
    ...block.pauses.map(([port, behind, paused]) => [port, behind, paused || ""])]);
}
