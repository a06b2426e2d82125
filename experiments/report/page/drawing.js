// What all figures share. Their looks are in attributes, so that a saved SVG keeps them.
/* exported INK, FAINT, GOOD, BAD, LETTER_WIDTH, pageWidth, isNarrow, colourOf, formatNumber,
   shorten, withMicro, showTip, hideTip, onHover, addSvg, addText, addLines, addLegend, styleAxis,
   spaced */

const WIDEST = 930;
const INK = "#1c2430";
const FAINT = "#e2e6ec";
const GOOD = "#1b7f4d";
const BAD = "#c62828";
const COLOURS = ["#1f6fb4", "#d9730d", GOOD, BAD, "#7b4fb3", "#00939c", "#b8527f", "#66707f"];
const LETTER_WIDTH = 7;
const LINE_HEIGHT = 16;

// Figures are drawn at the size at which they are shown, so their text is never scaled down.
const pageWidth = () => Math.min(WIDEST, document.querySelector("main").clientWidth);
const isNarrow = () => pageWidth() < 600;
const colourOf = (index) => COLOURS[index % COLOURS.length];
const formatNumber = (value) => d3.format(Math.abs(value) >= 1e4 ? ",.0f" : ",.5~r")(value);
const shorten = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}\u2026` : text);
const withMicro = (text) => text.replace(/\(us\)/g, "(\u00b5s)");

function showTip(text, { clientX, clientY } = d3.event) {
  const tip = document.getElementById("tip");
  tip.textContent = text;
  tip.hidden = false;
  tip.style.left = `${Math.max(0, Math.min(clientX + 14, innerWidth - tip.offsetWidth - 20))}px`;
  tip.style.top = `${Math.min(clientY + 14, innerHeight - tip.offsetHeight - 4)}px`;
}

function hideTip() {
  document.getElementById("tip").hidden = true;
}

function onHover(selection, textOf) {
  selection.on("mousemove", (datum) => showTip(textOf(datum))).on("mouseleave", hideTip)
    .property("describe", (datum) => () => textOf(datum));
}

// The left and right keys visit what a mouse could hover over.
function addTour(svg) {
  let place = -1;
  svg.on("keydown.tour", () => {
    const step = { ArrowRight: 1, ArrowLeft: -1 }[d3.event.key];
    const stops = [...svg.node().querySelectorAll("*")].filter((node) => node.describe);
    if (!step || stops.length === 0) return;
    d3.event.preventDefault();
    place = (Math.max(place, -step) + step + stops.length) % stops.length;
    const box = stops[place].getBoundingClientRect();
    showTip(stops[place].describe(), { clientX: box.right, clientY: box.bottom });
  });
}

// `draw` fills a group below the title, and returns its height.
function addSvg(figure, title, draw) {
  const width = pageWidth();
  const svg = figure.append("svg").attr("role", "img").attr("aria-label", title)
    .attr("tabindex", 0).on("blur", hideTip).call(addTour);
  svg.attr("font-family", "sans-serif").attr("font-size", 12).attr("fill", INK);
  const paper = svg.append("rect").attr("width", width).attr("fill", "white");
  const heading = svg.append("g").attr("class", "title").attr("font-weight", "bold");
  const top = 6 + addLines(heading, 2, 10, withMicro(title), (width - 4) * 0.88);
  const height = top + draw(svg.append("g").attr("transform", `translate(0,${top})`), svg);
  paper.attr("height", height);
  svg.attr("viewBox", [0, 0, width, height]).attr("width", width).attr("height", height);
}

function addText(parent, x, y, text, anchor = "start") {
  return parent.append("text").attr("x", x).attr("y", y).attr("dy", ".32em")
    .attr("text-anchor", anchor).text(text);
}

// Broken between words to fit so many pixels. Returns its height.
function addLines(parent, x, y, text, room, anchor = "start") {
  const most = Math.floor(room / LETTER_WIDTH);
  const lines = [];
  for (const word of text.split(" ")) {
    const last = lines.length - 1;
    if (last >= 0 && lines[last].length + word.length < most) lines[last] += ` ${word}`;
    else lines.push(shorten(word, most));
  }
  lines.forEach((line, i) => addText(parent, x, y + i * LINE_HEIGHT, line, anchor));
  return lines.length * LINE_HEIGHT;
}

// Each entry has a name, and draws its own sample in 22 pixels. Returns the height.
function addLegend(parent, left, entries) {
  const right = pageWidth();
  let [x, y] = [left, 10];
  for (const { name, draw } of entries) {
    const text = shorten(name, Math.floor((right - left - 30) / LETTER_WIDTH));
    const width = 44 + LETTER_WIDTH * text.length;
    if (x > left && x + width > right) [x, y] = [left, y + 18];
    const entry = parent.append("g").attr("transform", `translate(${x},${y})`);
    draw(entry);
    addText(entry, 28, 0, text);
    x += width;
  }
  return y + 16;
}

function styleAxis(group) {
  group.attr("font-size", null).attr("font-family", null).attr("color", INK);
  group.selectAll("text").attr("fill", INK);
  group.select(".domain").remove();
  group.selectAll("line").attr("stroke", FAINT);
}

// Those of the ticks whose labels fit the page and do not meet. Zero is kept before any other.
function spaced(ticks, scale, format) {
  const half = (tick) => (LETTER_WIDTH * format(tick).length) / 2 + 3;
  const kept = [];
  for (const tick of [...ticks].sort((a, b) => (b === 0) - (a === 0))) {
    const meets = (other) => Math.abs(scale(other) - scale(tick)) < half(other) + half(tick);
    if (scale(tick) + half(tick) - 3 <= pageWidth() && !kept.some(meets)) kept.push(tick);
  }
  return kept.sort((a, b) => a - b);
}
