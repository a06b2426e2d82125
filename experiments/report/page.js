// Draws the report from its embedded data. Text goes in through textContent alone.
"use strict";

const data = JSON.parse(document.getElementById("data").textContent);
const CHARTS_SHOWN = 6;
// The columns of decisions.csv.
const [TIME, PORT, CLASS, KMIN, KMAX, PMAX, ALPHA, OLD_KMIN, OLD_KMAX] = Array(9).keys();
const [REASON, OUTCOME] = [11, 12];
// The lab is drawn thin over a broad simulation, so that both show where they coincide.
const RUN_STYLES = [
  { color: "#8fb8e8", strokeWidth: 4.5 },
  { color: "#b4400a", strokeWidth: 1.2 },
];

const byId = (id) => document.getElementById(id);
const kilobytes = (bytes) => Number(bytes) / 1000;

function add(parent, tag, text = "", className = "") {
  const element = parent.appendChild(document.createElement(tag));
  element.textContent = text;
  element.className = className;
  return element;
}

function addRow(section, tag, cells, textColumns) {
  const row = add(section, "tr");
  cells.forEach((cell, i) => add(row, tag, cell, textColumns.includes(i) ? "text" : ""));
  return row;
}

function showVerdict() {
  document.title = `${data.title} - Weir`;
  byId("title").textContent = data.title;
  byId("verdict").textContent = data.verdict;
  byId("verdict").classList.toggle("passed", data.passed);
  for (const line of [...data.problems, ...data.warnings]) add(byId("problems"), "li", line);
  byId("scope").hidden = data.runs.length < 2;
  byId("scenario").textContent = data.scenario;
}

function showFigures() {
  const titles = data.runs.map((run) => run.title);
  if (titles.length === 2) titles.push("difference");
  addRow(add(byId("figures"), "thead"), "th", ["", "", ...titles], [0, 1]);
  const body = add(byId("figures"), "tbody");
  data.figures.forEach((figure, i) => {
    const first = i === 0 || data.figures[i - 1].group !== figure.group;
    const cells = [first ? figure.group : "", figure.label, ...figure.cells];
    const row = addRow(body, "td", cells, [0, 1]);
    row.classList.toggle("first", first);
    row.classList.toggle("disagrees", !figure.agrees);
  });
}

// Rows of [time, a depth for each run, and Kmin and Kmax if the controller moved them].
function chartRows(queue, changes) {
  const rows = new Map();
  const width = data.runs.length + (changes.length > 0 ? 2 : 0);
  const set = (time, column, bytes) => {
    if (!rows.has(time)) rows.set(time, [time, ...Array(width).fill(null)]);
    rows.get(time)[1 + column] = kilobytes(bytes);
  };
  data.runs.forEach((run, column) => {
    const own = run.queues.find((q) => q.port === queue.port && q.class === queue.class);
    for (const [time, bytes] of own ? own.points : []) set(time, column, bytes);
  });
  const setThresholds = (time, kmin, kmax) => {
    set(time, width - 2, kmin);
    set(time, width - 1, kmax);
  };
  if (changes.length > 0) {
    setThresholds(0, changes[0][OLD_KMIN], changes[0][OLD_KMAX]);
    for (const change of changes) setThresholds(Number(change[TIME]), change[KMIN], change[KMAX]);
    setThresholds(Math.max(...rows.keys()), changes.at(-1)[KMIN], changes.at(-1)[KMAX]);
  }
  return [...rows.values()].sort((a, b) => a[0] - b[0]);
}

function showQueue(queue) {
  const changes = data.runs[0].decisions.filter(
    (row) =>
      row[PORT] === queue.port &&
      row[CLASS] === queue.class &&
      row[OUTCOME] === "applied" &&
      (row[KMIN] !== row[OLD_KMIN] || row[KMAX] !== row[OLD_KMAX]),
  );
  const series = Object.fromEntries(data.runs.map((run, i) => [run.title, RUN_STYLES[i]]));
  if (changes.length > 0) {
    series.Kmin = { color: "#1b7f4d", stepPlot: true, strokePattern: [2, 3] };
    series.Kmax = { color: "#556070", stepPlot: true, strokePattern: [7, 3] };
  }
  add(byId("queues"), "h3", `${queue.port}, class ${queue.class}`);
  const legend = add(byId("queues"), "div", "", "legend");
  new Dygraph(add(byId("queues"), "div", "", "chart"), chartRows(queue, changes), {
    labels: ["time", ...Object.keys(series)],
    series,
    labelsDiv: legend,
    legend: "always",
    connectSeparatedPoints: true,
    includeZero: true,
    gridLineColor: "#e2e6ec",
    xlabel: "time (\u00b5s)",
    ylabel: "queue (KB)",
    axes: { y: { axisLabelWidth: 60 } },
  });
}

function showQueues() {
  const peak = (queue) => Math.max(...queue.points.map(([, bytes]) => bytes));
  const deepestFirst = data.runs.flatMap((run) => run.queues).sort((a, b) => peak(b) - peak(a));
  const distinct = new Map(deepestFirst.map((queue) => [`${queue.port} ${queue.class}`, queue]));
  const worthDrawing = (queue) => peak(queue) >= peak(deepestFirst[0]) / 50;
  [...distinct.values()].filter(worthDrawing).slice(0, CHARTS_SHOWN).forEach(showQueue);
  if (distinct.size === 0) byId("queue-note").textContent = "No queue formed on any switch.";
}

function showDecisions(run) {
  if (run.decisionCount === 0) {
    add(byId("decisions"), "p", `No threshold was changed in the ${run.title}.`, "note");
    return;
  }
  const details = add(byId("decisions"), "details");
  details.open = run === data.runs[0] && run.decisionCount <= 30;
  const cut = run.decisionCount > run.decisions.length ? `; the first ${run.decisions.length}` : "";
  add(details, "summary", `Changes in the ${run.title}: ${run.decisionCount}${cut}`);
  const table = add(details, "table");
  const titles = ["\u00b5s", "port", "class", "Kmin (KB)", "Kmax (KB)", "Pmax", "PFC alpha", "why"];
  addRow(add(table, "thead"), "th", titles, [1, 2, 7]);
  const body = add(table, "tbody");
  for (const row of run.decisions) {
    const sizes = [row[KMIN], row[KMAX]].map((bytes) => kilobytes(bytes).toFixed(0));
    const why = row[OUTCOME] === "applied" ? row[REASON] : `(${row[OUTCOME]}) ${row[REASON]}`;
    const cells = [row[TIME], row[PORT], row[CLASS], ...sizes, row[PMAX], row[ALPHA], why];
    addRow(body, "td", cells, [1, 2, 7]).className = "first";
  }
}

showVerdict();
showFigures();
showQueues();
data.runs.forEach(showDecisions);
