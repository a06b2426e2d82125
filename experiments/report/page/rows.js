// Figures with a labelled row for each thing: intervals, and stacked bars.
/* global INK, GOOD, BAD, LETTER_WIDTH, pageWidth, isNarrow, colourOf, formatNumber, shorten,
   withMicro, onHover, addSvg, addText, addLines, addLegend, addExports, styleAxis, spaced */
/* exported drawIntervals, drawBars */

// A label goes to the left of its row, or on a narrow page above it.
function layOutRows(labels, step) {
  const longest = LETTER_WIDTH * d3.max(labels, (label) => label.length) + 16;
  const left = isNarrow() ? 14 : Math.min(longest, pageWidth() * 0.42);
  const room = Math.floor((isNarrow() ? pageWidth() - 4 : left - 12) / LETTER_WIDTH);
  const above = isNarrow() ? 16 : 0;
  return {
    range: [left, pageWidth() - 24],
    height: labels.length * (step + above),
    addRow: (parent, top, i) => {
      const y = top + (i + 1) * (step + above) - step / 2;
      const row = parent.append("g").attr("transform", `translate(0,${y})`);
      const label = shorten(labels[i], room);
      if (isNarrow()) addText(row, 2, -step / 2 - 6, label);
      else addText(row, left - 12, 0, label, "end");
      return row;
    },
  };
}

// Returns where the figure ends.
function addAxisBelow(area, x, ticks, [top, bottom], label) {
  const [left, right] = x.range();
  area.append("g").attr("class", "x").attr("transform", `translate(0,${bottom})`)
    .call(d3.axisBottom(x).tickValues(spaced(ticks, x, formatNumber)).tickFormat(formatNumber)
      .tickSize(top - bottom).tickPadding(8)).call(styleAxis);
  return bottom + 32 +
    addLines(area, (left + right) / 2, bottom + 36, withMicro(label), right - left, "middle");
}

// By merit.
const VERDICTS = [
  { name: "worse", colour: BAD, symbol: d3.symbolCross, turn: 45 },
  { name: "no clear difference", colour: colourOf(7), symbol: d3.symbolCircle, turn: 0 },
  { name: "better", colour: GOOD, symbol: d3.symbolSquare, turn: 0 },
];

function addVerdictMark(parent, x, { colour, symbol, turn }) {
  parent.append("path").attr("d", d3.symbol().type(symbol).size(70)()).attr("fill", colour)
    .attr("transform", `translate(${x},0) rotate(${turn})`);
}

function plotIntervals(area, { rows, axis }) {
  const layout = layOutRows(rows.map((row) => row.label), 24);
  const [left, right] = layout.range;
  const hasBands = rows.some((row) => row.allowed > 0);
  const names = hasBands ? ["outside the band", "", "within it"] : VERDICTS.map(({ name }) => name);
  const entries = [2, 1, 0].filter((i) => rows.some((row) => row.merit + 1 === i))
    .map((i) => ({ name: names[i], draw: (entry) => addVerdictMark(entry, 14, VERDICTS[i]) }));
  const addLine = (name, dashes) => entries.push({
    name,
    draw: (entry) => entry.append("path").attr("d", "M0,0H22").attr("stroke", INK)
      .attr("stroke-dasharray", dashes),
  });
  if (rows.some((row) => row.low !== row.high)) addLine("95% interval", null);
  if (rows.some((row) => row.low === null)) addLine("too few seeds for an interval", "2 4");
  const top = addLegend(area, isNarrow() ? 2 : left, entries);
  const bottom = top + layout.height;
  const ends = rows.flatMap((row) => [row.value, row.low, row.high, -row.allowed, row.allowed]);
  const [low, high] = d3.extent([-1, 1, ...ends]);
  // One huge change must not flatten the rest.
  const isWide = high - low > 300;
  const x = (isWide ? d3.scaleSymlog().constant(20) : d3.scaleLinear()).range(layout.range);
  x.domain([low * 1.1, high * 1.1]);
  const wideTicks = [-100, -50, -20, 0, 20, 50, 100, 200, 500, 1e3, 2e3, 5e3, 1e4, 1e5, 1e6];
  const ticks = isWide ? wideTicks.filter((t) => t >= low * 1.1 && t <= high * 1.1) : x.ticks(8);
  const end = addAxisBelow(area, x, ticks, [top, bottom], axis);
  area.append("path").attr("d", `M${x(0)},${top}V${bottom}`).attr("stroke", INK)
    .attr("opacity", isNarrow() ? 0.35 : 1);
  rows.forEach(({ label, value, low: from, high: to, merit, allowed }, i) => {
    const isOpen = from === null;
    const row = layout.addRow(area, top, i);
    row.append("rect").attr("x", x(-allowed)).attr("width", x(allowed) - x(-allowed))
      .attr("y", -8).attr("height", 16).attr("fill", "#d6e4f2");
    row.append("path").attr("d", `M${isOpen ? left : x(from)},0H${isOpen ? right : x(to)}`)
      .attr("stroke", VERDICTS[merit + 1].colour).attr("stroke-width", isOpen ? 1 : 2.5)
      .attr("stroke-dasharray", isOpen ? "2 4" : null);
    addVerdictMark(row, x(value), VERDICTS[merit + 1]);
    const spread = isOpen ? "too few seeds to tell" : [from, to].map(formatNumber).join(" to ");
    const aside = !isOpen && from === to ? "" : ` (${spread})`;
    onHover(row, () => `${label}: ${formatNumber(value)}%${aside}`);
  });
  return end;
}

function drawIntervals(parent, block) {
  const figure = parent.append("figure");
  addSvg(figure, block.title, (area) => plotIntervals(area, block));
  addExports(figure, block.title, () => [
    ["figure", "change_percent", "low_percent", "high_percent", "allowed_percent"],
    ...block.rows.map((row) => [row.label, row.value, row.low, row.high, row.allowed || ""]),
  ]);
}

// Compute is blue and plain, the kinds of communication follow, and the bubble is grey.
const PART_COLOURS = [0, 1, 2, 4, 5, 6, 7];
const HATCHES = ["", "M0,8L8,0", "M0,0L8,8", "M0,4H8", "M4,0V8", "M0,8L8,0M0,0L8,8", "M3,4H5"];
let barsCount = 0;

// Returns each part's fill.
function definePartFills(area) {
  const figure = ++barsCount;
  const definitions = area.append("defs");
  return PART_COLOURS.map((colour, i) => {
    const pattern = definitions.append("pattern").attr("id", `part${figure}-${i}`)
      .attr("width", 8).attr("height", 8).attr("patternUnits", "userSpaceOnUse");
    pattern.append("rect").attr("width", 8).attr("height", 8).attr("fill", colourOf(colour));
    if (HATCHES[i]) {
      pattern.append("path").attr("d", HATCHES[i]).attr("stroke", "white").attr("opacity", 0.4);
    }
    return `url(#part${figure}-${i})`;
  });
}

function plotBars(area, { bars, parts, axis }) {
  const step = bars.length > 8 ? 18 : 30;
  const layout = layOutRows(bars.map((bar) => bar.label), step);
  const [left] = layout.range;
  const fills = definePartFills(area);
  const shown = d3.range(parts.length).filter((i) => bars.some((bar) => bar.lengths[i] > 0));
  const top = addLegend(area, isNarrow() ? 2 : left, shown.map((i) => ({
    name: parts[i],
    draw: (entry) => entry.append("rect").attr("y", -6).attr("width", 22).attr("height", 12)
      .attr("fill", fills[i]),
  })));
  const x = d3.scaleLinear([0, d3.max(bars, (bar) => d3.sum(bar.lengths)) || 1], layout.range);
  const end = addAxisBelow(area, x, x.ticks(isNarrow() ? 4 : 8), [top, top + layout.height], axis);
  bars.forEach(({ label, lengths }, place) => {
    const row = layout.addRow(area, top, place);
    for (const i of shown.filter((part) => lengths[part] > 0)) {
      const [from, width] = [x(d3.sum(lengths.slice(0, i))), x(lengths[i]) - left];
      const share = d3.format(".1%")(lengths[i] / d3.sum(lengths));
      const piece = row.append("g");
      piece.append("rect").attr("x", from).attr("width", width).attr("y", 2 - step / 2)
        .attr("height", step - 4).attr("fill", fills[i]);
      if (width > 48) addText(piece, from + width / 2, 0, share, "middle").attr("fill", "white");
      onHover(piece, () => `${label}\n${parts[i]}: ${formatNumber(lengths[i])} (${share})`);
    }
  });
  return end;
}

function drawBars(parent, block) {
  const figure = parent.append("figure");
  addSvg(figure, block.title, (area) => plotBars(area, block));
  addExports(figure, block.title, () => [
    [block.axis, ...block.parts],
    ...block.bars.map((bar) => [bar.label, ...bar.lengths]),
  ]);
}
