// Series on two axes.
/* global INK, LETTER_WIDTH, pageWidth, isNarrow, colourOf, formatNumber, shorten, withMicro,
   showTip, hideTip, addSvg, addText, addLines, addLegend, addExports, styleAxis, spaced */
/* exported drawChart */

const STYLES = {
  line: { width: 1.5, varies: true },
  broad: { width: 5, opacity: 0.35 },
  dashed: { width: 1.3, dashes: "7 4" },
  dotted: { width: 1.5, dashes: "2 3" },
  joined: { width: 1.5, area: 36, varies: true },
  dots: { area: 50, opacity: 0.8, varies: true },
  rings: { area: 170, isHollow: true, varies: true },
  diamonds: { symbol: d3.symbolDiamond, area: 40 },
};
const DASHES = [null, "9 3", "3 2", "9 2 2 2", "1 3"];
const PLOT_HEIGHT = 240;
let chartCount = 0;

// Its dashes and its symbol change with its colour, and tell it from others of that colour.
function looksOf(series) {
  const style = STYLES[series.style];
  const turn = style.varies ? (series.colour % 8) + Math.floor(series.colour / 8) : 0;
  return { dashes: style.area ? null : DASHES[turn % 5], symbol: d3.symbols[turn % 7], ...style };
}

// Each spot is [x, y, half of the interval], in pixels.
function drawSeries(parent, series, spots) {
  const style = looksOf(series);
  const colour = colourOf(series.colour);
  const group = parent.append("g").attr("fill", "none").attr("stroke", colour)
    .attr("opacity", style.opacity);
  if (style.width) {
    const line = d3.line().curve(series.inSteps ? d3.curveStepAfter : d3.curveLinear);
    const isLone = spots.length === 1;
    // A lone point shows as the round end of a line.
    group.append("path").attr("d", line(isLone ? [spots[0], spots[0]] : spots))
      .attr("stroke-width", style.width * (isLone ? 3 : 1))
      .attr("stroke-dasharray", isLone ? null : style.dashes).attr("stroke-linejoin", "round")
      .attr("stroke-linecap", style.dashes && !isLone ? null : "round");
  }
  const bars = spots.filter((spot) => spot[2] > 0)
    .map(([x, y, half]) => `M${x},${y - half}v${2 * half}`);
  if (bars.length > 0) group.append("path").attr("d", bars.join(""));
  if (!style.area) return;
  const shape = d3.symbol().type(style.symbol).size(style.area / (spots.length > 200 ? 3 : 1))();
  group.append("g").attr("fill", style.isHollow ? "none" : colour)
    .selectAll("path").data(spots).join("path")
    .attr("d", shape).attr("transform", ([x, y]) => `translate(${x},${y})`);
}

function scaleOfX(axis, values, range) {
  const places = axis.categories.length;
  if (places > 0) return d3.scaleLinear([-0.5, places - 0.5], range);
  const [low = 0, high = 0] = d3.extent(values);
  if (axis.isLog && low > 0) {
    const room = Math.max((high / low) ** 0.03, high === low ? 2 : 1.01);
    return d3.scaleLog([low / room, high * room], range);
  }
  const room = (high - low) * 0.03 || Math.abs(high) * 0.1 || 1;
  return d3.scaleLinear([low === 0 ? 0 : low - room, high + room], range);
}

function ticksOfX(axis, x) {
  const [low, high] = x.domain();
  const ticked = (ticks, format) =>
    d3.axisBottom(x).tickValues(spaced(ticks, x, format)).tickFormat(format);
  if (axis.categories.length > 0) {
    const shown = d3.range(axis.categories.length).filter((i) => i >= low && i <= high);
    const room = (x.range()[1] - x.range()[0]) / shown.length / LETTER_WIDTH - 1;
    return ticked(shown, (i) => shorten(axis.categories[i], Math.max(8, Math.floor(room))));
  }
  const format = high >= 1e6 || axis.column.endsWith("bytes") ? d3.format(".4~s") : formatNumber;
  if (!x.base || high / low < 8) {
    const ticks = d3.ticks(low, high, isNarrow() ? 4 : 8);
    return ticked(ticks.filter((t) => axis.column !== "seed" || t % 1 === 0), format);
  }
  const steps = high / low > 2000 ? [1] : [1, 2, 5];
  const ticks = d3.range(-9, 16).flatMap((power) => steps.map((step) => step * 10 ** power));
  return ticked(ticks.filter((t) => t >= low && t <= high), format);
}

// A guide, such as a threshold, is left off the axis where it would flatten the data.
function isOffAxis(series, all) {
  const top = (own) => d3.max(own.points, ([, y]) => y);
  return series.isGuide && top(series) > 2.5 * d3.max(all.filter((own) => !own.isGuide), top);
}

// It starts at zero, unless that would hide how the values differ.
function domainOfY(all, [from, until]) {
  const heights = all.filter((series) => !isOffAxis(series, all)).flatMap(({ points, inSteps }) =>
    points
      .filter(([x], i) => x <= until && (inSteps ? (points[i + 1] || [x])[0] : x) >= from)
      .flatMap(([, y, margin = 0]) => [Math.max(0, y - margin), y + margin]));
  const [low = 0, high = 0] = d3.extent(heights);
  if (low < high / 2 || low === high) return [0, high || 1];
  return [low - (high - low) / 20, high + (high - low) / 20];
}

function legendOf(series, all) {
  const ends = [...new Set(d3.extent(series.points, ([, y]) => y))].map(formatNumber);
  return {
    name: isOffAxis(series, all) ? `${series.name}, at ${ends.join(" to ")}` : series.name,
    draw: (entry) =>
      drawSeries(entry, series, STYLES[series.style].width ? [[0, 0], [22, 0]] : [[11, 0]]),
  };
}

const nameOfX = (axis, x) => (axis.categories.length > 0 ? axis.categories[x] : x);

function describePoint(block, series, [atX, atY, margin, note]) {
  const place = block.x.categories.length > 0 ? block.x.categories[atX] : formatNumber(atX);
  const spread = margin ? ` \u00b1 ${formatNumber(margin)}` : "";
  return [note || series.name, withMicro(`${block.x.label}: ${place}`),
    withMicro(`${block.y.label}: ${formatNumber(atY)}${spread}`)].join("\n");
}

function describeNearest(block, x, y, [mouseX, mouseY]) {
  let best = { distance: 30 };
  for (const series of block.series) {
    for (const point of series.points) {
      // What has a note wins over the line that it sits on.
      const distance = Math.hypot(x(point[0]) - mouseX, y(point[1]) - mouseY) - (point[3] ? 6 : 0);
      if (distance < best.distance) best = { distance, series, point };
    }
  }
  return best.point ? describePoint(block, best.series, best.point) : "";
}

function rowsOfChart(block) {
  const rows = block.series.flatMap((series) =>
    series.points.map(([x, y, margin = 0, note = ""]) =>
      [series.name, nameOfX(block.x, x), y, margin || "", note]));
  return [["series", block.x.column, block.y.column, `${block.y.column} margin`, "note"], ...rows];
}

// Each goes on the side that has more room, and only where no other is.
function namePoints(plot, series, x, y) {
  const [left, right] = x.range();
  const taken = [];
  for (const [atX, atY, , note] of series.points.filter((point) => point[3])) {
    const goesLeft = x(atX) > (left + right) / 2;
    const room = (goesLeft ? x(atX) - left : right - x(atX)) - 8;
    const text = shorten(note, Math.floor(room / LETTER_WIDTH));
    const from = x(atX) + (goesLeft ? -8 - LETTER_WIDTH * text.length : 8);
    const box = { from, to: from + LETTER_WIDTH * text.length, y: y(atY) + 12 };
    const meets = (other) =>
      Math.abs(other.y - box.y) < 13 && other.from < box.to && box.from < other.to;
    if (taken.some(meets)) continue;
    taken.push(box);
    addText(plot, goesLeft ? box.to : box.from, box.y, text, goesLeft ? "end" : "start")
      .attr("fill", INK);
  }
}

// Left and right go along a series, and up and down to the next. + zooms in there, and - back out.
function addChartKeys(svg, area, block, { x, y, show, whole }) {
  let [own, place] = [0, -1];
  svg.on("keydown.tour", () => {
    const { key } = d3.event;
    const along = { ArrowRight: 1, ArrowLeft: -1 }[key] || 0;
    const across = { ArrowDown: 1, ArrowUp: -1 }[key] || 0;
    if (block.series.length === 0 || d3.event.ctrlKey || d3.event.metaKey) return;
    if (!along && !across && key !== "+" && key !== "-") return;
    d3.event.preventDefault();
    own = (own + across + block.series.length) % block.series.length;
    const series = block.series[own];
    place = Math.max(0, Math.min(place + along, series.points.length - 1));
    const point = series.points[place];
    if (key === "+") show(x.range().map((end) => x.invert((end + x(point[0])) / 2)));
    if (key === "-") show(whole);
    const at = new DOMPoint(x(point[0]), Math.max(y.range()[1], y(point[1])))
      .matrixTransform(area.node().getScreenCTM());
    showTip(describePoint(block, series, point), { clientX: at.x, clientY: at.y });
  });
}

// `all` has the series that are not shown too, so that the axes stay as they are.
function plotChart(area, svg, block, all) {
  const [left, right] = [isNarrow() ? 64 : 72, pageWidth() - (isNarrow() ? 10 : 24)];
  const top = addLegend(area, isNarrow() ? 2 : left,
    block.series.map((series) => legendOf(series, all)));
  const bottom = top + PLOT_HEIGHT;
  const x = scaleOfX(block.x, all.flatMap((own) => own.points.map(([at]) => at)), [left, right]);
  const y = d3.scaleLinear().range([bottom, top]);
  const whole = x.domain();

  const below = addLines(area, (left + right) / 2, bottom + 36, withMicro(block.x.label),
    right - left, "middle");
  addText(area, -(top + bottom) / 2, 8, shorten(withMicro(block.y.label), 40), "middle")
    .attr("transform", "rotate(-90)");
  const xAxis = area.append("g").attr("class", "x").attr("transform", `translate(0,${bottom})`);
  const yAxis = area.append("g").attr("class", "y").attr("transform", `translate(${left},0)`);
  const clip = `clip${++chartCount}`;
  area.append("clipPath").attr("id", clip).append("rect").attr("x", left - 4)
    .attr("y", top - 8).attr("width", right - left + 8).attr("height", PLOT_HEIGHT + 14);
  const plot = area.append("g").attr("clip-path", `url(#${clip})`);

  const show = (domain) => {
    x.domain(domain);
    y.domain(domainOfY(all, domain)).nice(5);
    xAxis.call(ticksOfX(block.x, x).tickSize(-PLOT_HEIGHT).tickPadding(8)).call(styleAxis);
    yAxis.call(d3.axisLeft(y).ticks(5).tickFormat(formatNumber).tickSize(left - right)
      .tickPadding(6)).call(styleAxis);
    plot.selectAll("*").remove();
    for (const series of block.series) {
      drawSeries(plot, series, series.points.map(([atX, atY, margin = 0]) =>
        [x(atX), y(atY), y(0) - y(margin)].map((pixels) => Math.round(pixels * 10) / 10)));
    }
    block.series.filter((own) => own.namesPoints).forEach((own) => namePoints(plot, own, x, y));
  };
  const surface = area.append("g");
  // A finger scrolls the page.
  const brush = d3.brushX().touchable(false).extent([[left, top], [right, bottom]]);
  brush.on("end", () => {
    const { selection } = d3.event;
    if (!selection) return;
    if (selection[1] - selection[0] > 4) show(selection.map(x.invert));
    surface.call(brush.move, null);
  });
  surface.call(brush).on("dblclick", () => show(whole)).on("mouseleave", hideTip);
  surface.on("mousemove.tip", () => {
    const text = describeNearest(block, x, y, d3.mouse(area.node()));
    (text ? showTip : hideTip)(text);
  });
  addChartKeys(svg, area, block, { x, y, show, whole });
  show(whole);
  return bottom + 32 + below;
}

// One with `shownAtFirst` has a box to tick for each series.
function drawChart(parent, block) {
  const chosen = new Set(block.series.slice(0, block.shownAtFirst));
  const boxes = block.shownAtFirst && parent.append("fieldset");
  const figure = parent.append("figure");
  const draw = () => {
    const shown = { ...block, series: block.series.filter((series) => chosen.has(series)) };
    addSvg(figure.text(""), block.title, (area, svg) => plotChart(area, svg, shown, block.series));
    addExports(figure, block.title, () => rowsOfChart(shown));
  };
  if (boxes) {
    boxes.append("legend").text("Show");
    const labels = boxes.selectAll("label").data(block.series).join("label");
    labels.append("input").attr("type", "checkbox").property("checked", (own) => chosen.has(own))
      .on("change", (own) => {
        if (!chosen.delete(own)) chosen.add(own);
        draw();
      });
    labels.append("span").text((own) => own.name);
  }
  draw();
}
