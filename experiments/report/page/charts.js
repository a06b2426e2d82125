// Figures with axes.
/* global WIDTH, INK, FAINT, GOOD, BAD, colourOf, formatNumber, shorten, withMicro, showTip,
   hideTip, onHover, addSvg, addText, addLegend, addExports */
/* exported drawChart, drawIntervals, drawBars */

const STYLES = {
  line: { width: 1.5 },
  broad: { width: 5, opacity: 0.35 },
  dashed: { width: 1.3, dashes: "7 4" },
  dotted: { width: 1.5, dashes: "2 3" },
  joined: { width: 1.5, symbol: d3.symbolCircle, area: 30 },
  dots: { symbol: d3.symbolCircle, area: 45, opacity: 0.8 },
  rings: { symbol: d3.symbolCircle, area: 170, isHollow: true },
  diamonds: { symbol: d3.symbolDiamond, area: 40 },
};
const PLOT = { left: 72, right: WIDTH - 24, height: 240 };
let chartCount = 0;

// Each spot is [x, y, half of the interval], in pixels.
function drawSeries(parent, series, spots) {
  const style = STYLES[series.style];
  const colour = colourOf(series.colour);
  const group = parent.append("g").attr("fill", "none").attr("stroke", colour)
    .attr("opacity", style.opacity);
  if (style.width) {
    const line = d3.line().curve(series.inSteps ? d3.curveStepAfter : d3.curveLinear);
    // A lone point shows as the round end of a line.
    group.append("path").attr("d", line(spots.length === 1 ? [spots[0], spots[0]] : spots))
      .attr("stroke-width", style.width * (spots.length === 1 ? 3 : 1))
      .attr("stroke-dasharray", style.dashes).attr("stroke-linejoin", "round")
      .attr("stroke-linecap", style.dashes ? null : "round");
  }
  const bars = spots.filter((spot) => spot[2] > 0)
    .map(([x, y, half]) => `M${x},${y - half}v${2 * half}`);
  if (bars.length > 0) group.append("path").attr("d", bars.join(""));
  if (!style.symbol) return;
  const shape = d3.symbol().type(style.symbol).size(style.area / (spots.length > 200 ? 3 : 1))();
  group.append("g").attr("fill", style.isHollow ? "none" : colour)
    .selectAll("path").data(spots).join("path")
    .attr("d", shape).attr("transform", ([x, y]) => `translate(${x},${y})`);
}

function scaleOfX(axis, values) {
  const range = [PLOT.left, PLOT.right];
  const places = axis.categories.length;
  if (places > 0) return d3.scaleLinear([-0.5, places - 0.5], range);
  const [low, high] = d3.extent(values);
  if (axis.isLog && low > 0) {
    const room = Math.max((high / low) ** 0.03, high === low ? 2 : 1.01);
    return d3.scaleLog([low / room, high * room], range);
  }
  const room = (high - low) * 0.03 || Math.abs(high) * 0.1 || 1;
  return d3.scaleLinear([low === 0 ? 0 : low - room, high + room], range);
}

function ticksOfX(axis, x) {
  const [low, high] = x.domain();
  if (axis.categories.length > 0) {
    const shown = d3.range(axis.categories.length).filter((i) => i >= low && i <= high);
    const ticks = shown.filter((i) => i % Math.ceil(shown.length / 12) === 0);
    const room = Math.floor(120 / Math.max(ticks.length, 1));
    return d3.axisBottom(x).tickValues(ticks).tickFormat((i) => shorten(axis.categories[i], room));
  }
  const format = high >= 1e6 || axis.column.endsWith("bytes") ? d3.format(".4~s") : formatNumber;
  if (!x.base || high / low < 8) {
    const ticks = d3.ticks(low, high, 8).filter((t) => axis.column !== "seed" || t % 1 === 0);
    return d3.axisBottom(x).tickValues(ticks).tickFormat(format);
  }
  const steps = high / low > 2000 ? [1] : [1, 2, 5];
  const ticks = d3.range(-9, 16).flatMap((power) => steps.map((step) => step * 10 ** power));
  return d3.axisBottom(x).tickValues(ticks.filter((t) => t >= low && t <= high)).tickFormat(format);
}

// It starts at zero, unless that would hide how the values differ.
function domainOfY(block, [from, until]) {
  const heights = block.series.flatMap(({ points, inSteps }) =>
    points
      .filter(([x], i) => x <= until && (inSteps ? (points[i + 1] || [x])[0] : x) >= from)
      .flatMap(([, y, margin = 0]) => [Math.max(0, y - margin), y + margin]));
  const [low = 0, high = 0] = d3.extent(heights);
  if (low < high / 2 || low === high) return [0, high || 1];
  return [low - (high - low) / 20, high + (high - low) / 20];
}

const nameOfX = (axis, x) => (axis.categories.length > 0 ? axis.categories[x] : x);

function describeNearest(block, x, y, [mouseX, mouseY]) {
  let best = { distance: 30 };
  for (const series of block.series) {
    for (const point of series.points) {
      // What has a note wins over the line that it sits on.
      const distance = Math.hypot(x(point[0]) - mouseX, y(point[1]) - mouseY) - (point[3] ? 6 : 0);
      if (distance < best.distance) best = { distance, series, point };
    }
  }
  if (!best.point) return "";
  const [atX, atY, margin, note] = best.point;
  const place = block.x.categories.length > 0 ? block.x.categories[atX] : formatNumber(atX);
  const spread = margin ? ` \u00b1 ${formatNumber(margin)}` : "";
  return [note || best.series.name, withMicro(`${block.x.label}: ${place}`),
    withMicro(`${block.y.label}: ${formatNumber(atY)}${spread}`)].join("\n");
}

function rowsOfChart(block) {
  const rows = block.series.flatMap((series) =>
    series.points.map(([x, y, margin = 0, note = ""]) =>
      [series.name, nameOfX(block.x, x), y, margin || "", note]));
  return [["series", block.x.column, block.y.column, "margin", "note"], ...rows];
}

function styleAxis(group) {
  group.attr("font-size", null).attr("font-family", null).attr("color", INK);
  group.select(".domain").remove();
  group.selectAll("line").attr("stroke", FAINT);
}

function plotChart(svg, block) {
  const top = addLegend(svg, PLOT.left, block.series.map((series) => ({
    name: series.name,
    draw: (entry) =>
      drawSeries(entry, series, STYLES[series.style].width ? [[0, 0], [22, 0]] : [[11, 0]]),
  })));
  const bottom = top + PLOT.height;
  const x = scaleOfX(block.x, block.series.flatMap((series) => series.points.map(([at]) => at)));
  const y = d3.scaleLinear().range([bottom, top]);
  const whole = x.domain();

  addText(svg, (PLOT.left + PLOT.right) / 2, bottom + 36, withMicro(block.x.label), "middle");
  addText(svg, -(top + bottom) / 2, 10, shorten(withMicro(block.y.label), 44), "middle")
    .attr("transform", "rotate(-90)");
  const xAxis = svg.append("g").attr("class", "x").attr("transform", `translate(0,${bottom})`);
  const yAxis = svg.append("g").attr("transform", `translate(${PLOT.left},0)`);
  const clip = `clip${++chartCount}`;
  svg.append("clipPath").attr("id", clip).append("rect").attr("x", PLOT.left - 4)
    .attr("y", top - 8).attr("width", PLOT.right - PLOT.left + 8).attr("height", PLOT.height + 14);
  const plot = svg.append("g").attr("clip-path", `url(#${clip})`);

  const show = (domain) => {
    x.domain(domain);
    y.domain(domainOfY(block, domain)).nice(5);
    xAxis.call(ticksOfX(block.x, x).tickSize(-PLOT.height).tickPadding(8)).call(styleAxis);
    yAxis.call(d3.axisLeft(y).ticks(5).tickFormat(formatNumber).tickSize(PLOT.left - PLOT.right)
      .tickPadding(6)).call(styleAxis);
    plot.selectAll("*").remove();
    for (const series of block.series) {
      drawSeries(plot, series, series.points.map(([atX, atY, margin = 0]) =>
        [x(atX), y(atY), y(0) - y(margin)].map((pixels) => Math.round(pixels * 10) / 10)));
    }
  };
  const surface = svg.append("g");
  const brush = d3.brushX().extent([[PLOT.left, top], [PLOT.right, bottom]]).on("end", () => {
    const { selection } = d3.event;
    if (!selection) return;
    if (selection[1] - selection[0] > 4) show(selection.map(x.invert));
    surface.call(brush.move, null);
  });
  surface.call(brush).on("dblclick", () => show(whole)).on("mouseleave", hideTip);
  surface.on("mousemove.tip", () => {
    const text = describeNearest(block, x, y, d3.mouse(svg.node()));
    (text ? showTip : hideTip)(text);
  });
  show(whole);
  return bottom + 48;
}

function drawChart(parent, block) {
  const figure = parent.append("figure");
  addSvg(figure, block.title, (svg) => plotChart(svg, block));
  addExports(figure, block.title, () => rowsOfChart(block));
}

function plotIntervals(svg, { rows, axis }) {
  const [left, step] = [290, 24];
  const bottom = 6 + step * rows.length;
  const ends = rows.flatMap((row) => [row.value, row.low, row.high, -row.allowed, row.allowed]);
  const [low, high] = d3.extent([-1, 1, ...ends]);
  // One huge change must not flatten the rest.
  const isWide = high - low > 300;
  const x = (isWide ? d3.scaleSymlog().constant(20) : d3.scaleLinear()).range([left, PLOT.right]);
  x.domain([low * 1.1, high * 1.1]);
  const wideTicks = [-100, -50, -20, 0, 20, 50, 100, 200, 500, 1e3, 2e3, 5e3, 1e4, 1e5, 1e6];
  const ticks = isWide ? wideTicks.filter((t) => t >= low * 1.1 && t <= high * 1.1) : x.ticks(8);
  svg.append("g").attr("transform", `translate(0,${bottom})`)
    .call(d3.axisBottom(x).tickValues(ticks).tickFormat(formatNumber).tickSize(-bottom)
      .tickPadding(8)).call(styleAxis);
  addText(svg, (left + PLOT.right) / 2, bottom + 36, shorten(axis, 90), "middle");
  rows.forEach(({ label, value, low: from, high: to, merit, allowed }, i) => {
    const isOpen = from === null;
    const colour = [BAD, colourOf(7), GOOD][merit + 1];
    const row = svg.append("g").attr("transform", `translate(0,${(i + 0.6) * step})`);
    addText(row, left - 12, 0, shorten(label, 42), "end");
    row.append("rect").attr("x", x(-allowed)).attr("width", x(allowed) - x(-allowed))
      .attr("y", -8).attr("height", 16).attr("fill", "#d6e4f2");
    row.append("path").attr("d", `M${isOpen ? left : x(from)},0H${isOpen ? PLOT.right : x(to)}`)
      .attr("stroke", colour).attr("stroke-width", isOpen ? 1 : 2.5)
      .attr("stroke-dasharray", isOpen ? "2 4" : null);
    row.append("circle").attr("cx", x(value)).attr("r", 4.5).attr("fill", colour);
    const spread = isOpen ? "too few seeds to tell" : [from, to].map(formatNumber).join(" to ");
    const aside = !isOpen && from === to ? "" : ` (${spread})`;
    onHover(row, () => `${label}: ${formatNumber(value)}%${aside}`);
  });
  svg.append("path").attr("d", `M${x(0)},0V${bottom}`).attr("stroke", INK);
  return bottom + 48;
}

function drawIntervals(parent, block) {
  const figure = parent.append("figure");
  addSvg(figure, block.title, (svg) => plotIntervals(svg, block));
  addExports(figure, block.title, () => [
    ["figure", "change_percent", "low_percent", "high_percent", "allowed_percent"],
    ...block.rows.map((row) => [row.label, row.value, row.low, row.high, row.allowed || ""]),
  ]);
}

// Compute is blue, the kinds of communication follow, and the bubble is grey.
const PART_COLOURS = [0, 1, 2, 4, 5, 6, 7];

function plotBars(svg, { bars, parts, axis }) {
  const [left, step] = [230, bars.length > 8 ? 18 : 30];
  const shown = d3.range(parts.length).filter((i) => bars.some((bar) => bar.lengths[i] > 0));
  const top = addLegend(svg, left, shown.map((i) => ({
    name: parts[i],
    draw: (entry) => entry.append("rect").attr("y", -6).attr("width", 22).attr("height", 12)
      .attr("fill", colourOf(PART_COLOURS[i])),
  })));
  const bottom = top + step * bars.length;
  const longest = d3.max(bars, (bar) => d3.sum(bar.lengths));
  const x = d3.scaleLinear([0, longest || 1], [left, PLOT.right]);
  svg.append("g").attr("transform", `translate(0,${bottom})`)
    .call(d3.axisBottom(x).ticks(8).tickFormat(formatNumber).tickSize(top - bottom).tickPadding(8))
    .call(styleAxis);
  addText(svg, (left + PLOT.right) / 2, bottom + 36, withMicro(axis), "middle");
  bars.forEach(({ label, lengths }, place) => {
    const row = svg.append("g").attr("transform", `translate(0,${top + (place + 0.5) * step})`);
    addText(row, left - 12, 0, shorten(label, 34), "end");
    for (const i of shown.filter((part) => lengths[part] > 0)) {
      const [from, width] = [x(d3.sum(lengths.slice(0, i))), x(lengths[i]) - left];
      const share = d3.format(".1%")(lengths[i] / d3.sum(lengths));
      const piece = row.append("g");
      piece.append("rect").attr("x", from).attr("width", width).attr("y", 2 - step / 2)
        .attr("height", step - 4).attr("fill", colourOf(PART_COLOURS[i]));
      if (width > 48) addText(piece, from + width / 2, 0, share, "middle").attr("fill", "white");
      onHover(piece, () => `${label}\n${parts[i]}: ${formatNumber(lengths[i])} (${share})`);
    }
  });
  return bottom + 48;
}

function drawBars(parent, block) {
  const figure = parent.append("figure");
  addSvg(figure, block.title, (svg) => plotBars(svg, block));
  addExports(figure, block.title, () => [
    [block.axis, ...block.parts],
    ...block.bars.map((bar) => [bar.label, ...bar.lengths]),
  ]);
}
