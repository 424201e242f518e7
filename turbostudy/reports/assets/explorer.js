// The runs in three views that share one selection: a scatter plot, parallel coordinates and a table.

const ROLES = {
  infeasible: { name: "Breaks a limit", colour: GREY, symbol: "x-thin-open", width: 1 },
  pending: { name: "Pending", colour: GREY, symbol: "circle-open", width: 1 },
  failed: { name: "Failed", colour: "#CC79A7", symbol: "x", width: 1 },
  other: { name: "Runs", colour: "#6B7785", symbol: "circle", width: 1 },
  front: { name: "Front", colour: BLUE, symbol: "circle", size: 9, width: 1.6 },
  baseline: { name: "Baseline", colour: GREEN, symbol: "square", size: 11, width: 2.6 },
  recommended: { name: "Recommended", colour: RED, symbol: "star", size: 15, width: 2.6 },
};
const ROWS_A_PAGE = 12, CROWD = 2000, CELLS = 64;

/** Gives a column a numeric `position` a run, with its range and ticks; text is placed by order of appearance. */
function place(column) {
  const textual = column.values.some((value) => value !== null && typeof value !== "number");
  const levels = textual ? new Map([...new Set(column.values)].map((value, index) => [value, index])) : null;
  column.position = column.values.map((value) => (textual ? levels.get(value) : (value ?? NaN)));
  const known = column.position.filter(Number.isFinite);
  column.low = known.reduce((a, b) => Math.min(a, b), known[0] ?? 0);
  column.high = known.reduce((a, b) => Math.max(a, b), known[0] ?? 0);
  column.textual = textual;
  column.ticks = textual
    ? [...levels].slice(0, 20).map(([value, index]) => [index, String(value)])
    : [column.low, column.high].map((value) => [value, number(value)]);
}

function explorer(root, { columns, roles, front, axes, pair, senses }) {
  columns.forEach(place);
  const named = (name) => columns.find((column) => column.name === name);
  const all = roles.map((_, row) => row);
  const brushes = new Map();
  let [across, up] = pair.map(named);
  let selected = all, frontOnly = false, followed = null, sortBy = null, descending = false, page = 0;

  const plottable = columns.filter((column) => column.name !== "cause");
  const picker = (title, current, set) =>
    menu(title, plottable.map((column) => column.label), plottable.indexOf(current), (index) => (set(plottable[index]), drawScatter()));
  const [figure, plot] = liveFigure("Any two columns", 370, picker("Across", across, (column) => (across = column)), picker("Up", up, (column) => (up = column)));
  const [lines, drawLines] = parallel(axes.map(named), (column, range) => {
    if (range) brushes.set(column, range);
    else brushes.delete(column);
    refresh();
  });
  const table = make("table", { class: "runs" });
  const count = make("span", { class: "count" });
  const frontBox = make("input", { type: "checkbox", onchange: () => ((frontOnly = frontBox.checked), refresh()) });
  const button = (text, onclick) => make("button", { class: "link", onclick }, text);
  const turn = (by) => () => {
    page = Math.min(Math.max(page + by, 0), Math.max(Math.ceil(selected.length / ROWS_A_PAGE) - 1, 0));
    drawTable();
  };
  const controls = make("div", { class: "controls" }, count, button("‹ Previous", turn(-1)), button("Next ›", turn(1)),
    front.includes(true) ? make("label", {}, frontBox, " Front only") : "",
    button("Clear selection", () => (brushes.clear(), (frontBox.checked = frontOnly = false), (followed = null), refresh())),
    button("Download CSV", () => saveTable("runs", [columns.map((column) => column.label), ...selected.map((row) => columns.map((column) => column.values[row]))])));
  root.append(make("div", { class: "split" }, figure, make("div", {}, make("div", { class: "scroll" }, table), controls)), lines);

  function follow(row) {
    followed = row;
    page = Math.max(Math.floor(selected.indexOf(row) / ROWS_A_PAGE), 0);
    drawAll();
    document.dispatchEvent(new CustomEvent("follow", { detail: (name) => named(name).values[row] }));
  }

  function select() {
    const ranges = [...brushes];
    selected = all.filter((row) => (!frontOnly || front[row]) && ranges.every(([{ position }, [low, high]]) => position[row] >= low && position[row] <= high));
    if (sortBy) {
      const { values } = sortBy;
      const order = (a, b) => (a > b) - (a < b);
      selected.sort((a, b) => (values[a] === null) - (values[b] === null) || order(values[a], values[b]) * (descending ? -1 : 1));
    }
    page = 0;
  }
  const refresh = paced(() => (select(), drawAll()));

  /** The runs left out, then those selected by role. */
  function layers() {
    const chosen = new Set(selected);
    const groups = Object.entries(ROLES).map(([role, style]) => ({ ...style, rows: selected.filter((row) => roles[row] === role) }));
    const left = { name: "Not selected", colour: "#DDE2E7", symbol: "circle", width: 1, rows: all.filter((row) => !chosen.has(row)) };
    const mark = { name: "Followed", colour: INK, symbol: "circle-open", size: 18, width: 3, rows: followed === null ? [] : [followed] };
    return [left, ...groups, mark].filter(({ rows }) => rows.length);
  }

  /** The rows that have a place on the plot. In a crowd, one stands for all that it would hide. */
  function visible(rows) {
    const placed = rows.filter((row) => Number.isFinite(across.position[row] + up.position[row]));
    if (placed.length < CROWD) return placed;
    const cell = ({ position, low, high }, row) => Math.round((CELLS * (position[row] - low)) / (high - low || 1));
    return [...new Map(placed.map((row) => [cell(across, row) * (CELLS + 1) + cell(up, row), row])).values()];
  }

  function drawScatter() {
    const drawn = layers().map((layer) => ({ ...layer, rows: visible(layer.rows) })).filter(({ rows }) => rows.length);
    const traces = drawn.map(({ name, colour, symbol, size, rows }) => ({
      name, mode: "markers", customdata: rows, text: rows.map((row) => `run ${columns[0].values[row]}`),
      x: rows.map((row) => across.position[row]), y: rows.map((row) => up.position[row]),
      marker: { color: colour, symbol, size: size ?? (all.length > 300 ? 4 : 7) },
      hovertemplate: "%{text}<br>%{x}, %{y}<extra></extra>",
    }));
    const axis = ({ name, label, textual, ticks }) => ({
      title: { text: literal([label, new Map(senses).get(name)].filter(Boolean).join(", ")) },
      ...(textual && { tickvals: ticks.map(([value]) => value), ticktext: ticks.map(([, text]) => literal(text)) }),
    });
    Plotly.react(plot, traces, { template: TEMPLATE, dragmode: "select", selections: [], xaxis: axis(across), yaxis: axis(up) }, CONFIG);
  }

  function drawTable() {
    const sort = (column) => () => ((descending = sortBy === column && !descending), (sortBy = column), select(), drawTable());
    const head = columns.map((column) =>
      make("th", { "aria-sort": sortBy !== column ? "none" : descending ? "descending" : "ascending" }, make("button", { onclick: sort(column) }, column.label)));
    const shown = selected.slice(page * ROWS_A_PAGE, (page + 1) * ROWS_A_PAGE);
    const body = shown.map((row) =>
      make("tr", { class: `${roles[row]}${row === followed ? " followed" : ""}`, onclick: () => follow(row) }, ...columns.map((column) => make("td", {}, number(column.values[row])))));
    table.replaceChildren(make("thead", {}, make("tr", {}, ...head)), make("tbody", {}, ...body));
    const first = page * ROWS_A_PAGE;
    count.textContent = shown.length ? `${first + 1}–${first + shown.length} of ${selected.length.toLocaleString("en")} runs` : "No run is selected";
  }

  function drawAll() {
    drawLines(layers().map((layer) => ({ ...layer, opacity: Math.min(Math.max(4 / Math.sqrt(layer.rows.length) / (layer.size ? 1 : 2), 0.07), 1) })), brushes);
    drawTable();
    drawScatter();
  }

  drawAll();
  plot.on("plotly_click", ({ points }) => follow(points[0].customdata));
  plot.on("plotly_selected", (event) => {
    if (!event?.range) return;
    brushes.set(across, event.range.x).set(up, event.range.y);
    refresh();
  });
}
