// What the whole page shares: elements, numbers, downloads, and drawing figures as they come near the screen.

const INK = "#1c2530", BLUE = "#0072B2", RED = "#D55E00", GREEN = "#009E73", GREY = "#9AA3AD";
const AXIS = { gridcolor: "#e8ebee", zeroline: false, automargin: true, title: { standoff: 8 }, exponentformat: "e" };
const TEMPLATE = {
  layout: {
    font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: INK },
    margin: { l: 10, r: 10, t: 30, b: 10 },
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" },
    hovermode: "closest",
    xaxis: AXIS,
    yaxis: { ...AXIS, ticklabelstandoff: 4 },
  },
};
// plotly's own toolbar is off: one of its buttons would send the figure to a server.
const CONFIG = { responsive: true, displayModeBar: false };
const SVG_TAGS = new Set(["svg", "g", "path", "line", "rect", "text", "circle", "title"]);

/** An element. Strings among the children become text nodes, so they are never read as markup. */
function make(tag, attributes = {}, ...children) {
  const element = SVG_TAGS.has(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else element.setAttribute(name, value);
  }
  element.append(...children);
  return element;
}

function menu(title, labels, chosen, onchange) {
  const select = make("select", { onchange: () => onchange(select.selectedIndex) }, ...labels.map((text) => make("option", {}, text)));
  select.selectedIndex = chosen;
  return make("label", {}, title, " ", select);
}

const literal = (text) => String(text).replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
const unescaped = (text) => String(text).replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&amp;", "&");
const shortened = (text, most) => (text.length > most ? text.slice(0, Math.ceil(most / 2) - 1) + "…" + text.slice(-Math.floor(most / 2)) : text);
const evenly = (low, high, count) => Array.from({ length: count }, (_, i) => low + ((high - low) * i) / (count - 1));

function number(value, digits = 4) {
  if (value === null || Number.isNaN(value)) return "–";
  if (typeof value !== "number" || Number.isInteger(value)) return String(value);
  const size = Math.abs(value);
  if (size < 1e-4) return value.toExponential(digits - 1);
  return size >= 10 ** digits ? value.toFixed(0) : String(Number(value.toPrecision(digits)));
}

/** Text that a spreadsheet would run as a formula gets a leading apostrophe. */
function saveTable(name, rows) {
  const cell = (value) =>
    typeof value === "string" ? `"${value.replace(/^[=+\-@\t\r]/, "'$&").replaceAll('"', '""')}"` : (value ?? "");
  const text = "\ufeff" + rows.map((row) => row.map(cell).join(",")).join("\r\n") + "\r\n";
  const href = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
  make("a", { href, download: `${name}.csv` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

function saveFigure(plot, name, format) {
  if (format !== "csv") return Plotly.downloadImage(plot, { format, filename: name, scale: 2, width: plot.clientWidth, height: plot.clientHeight });
  const title = (axis) => unescaped(plot.layout[axis]?.title?.text ?? "");
  const plain = (value) => (typeof value === "string" ? unescaped(value) : value);
  const rows = plot.data.flatMap(({ name = "", x = [], y = [], z }) =>
    Array.isArray(z?.[0])
      ? z.flatMap((row, j) => row.map((value, i) => [name, x[i], y[j], value]))
      : Array.from(x, (value, i) => [name, value, y[i]]),
  );
  saveTable(name, [["series", title("xaxis"), title("yaxis"), "value"].slice(0, rows.some((row) => row.length > 3) ? 4 : 3), ...rows.map((row) => row.map(plain))]);
}

function save(button) {
  const name = button.closest("section").querySelector("h2").textContent;
  if (button.dataset.save !== "table") {
    const figure = button.closest("figure");
    return saveFigure(figure.querySelector(".js-plotly-plot"), figure.querySelector("h4").firstChild.data.trim(), button.dataset.save);
  }
  const cell = ({ dataset, textContent }) => (Number.isFinite(+dataset.number) ? +dataset.number : textContent.replace(/^–$/, ""));
  const table = button.parentElement.previousElementSibling.querySelector("table");
  saveTable(name, [...table.rows].map((row) => [...row.cells].map(cell)));
}

/** A figure that a widget draws for itself. */
function liveFigure(title, height, ...controls) {
  const plot = make("div", { style: `height: ${height}px` });
  const saves = ["png", "svg", "csv"].map((format) => make("button", { class: "link", "data-save": format, title: "Download" }, format.toUpperCase()));
  const heading = make("h4", {}, title, make("span", { class: "saves" }, ...saves));
  return [make("figure", {}, heading, make("div", { class: "controls" }, ...controls), plot), plot];
}

/** At most one call of `action` a frame. */
function paced(action) {
  let waiting = false;
  return () => {
    if (!waiting) requestAnimationFrame(() => ((waiting = false), action()));
    waiting = true;
  };
}

/** A section of three or more headed parts shows one at a time. On paper it shows them all. */
function tabs(section) {
  const parts = [];
  for (const child of section.children) {
    if (child.matches(".headings")) parts.push([]);
    parts.at(-1)?.push(child);
  }
  if (parts.length < 3) return;
  const buttons = parts.map(([heading], index) => make("button", { onclick: () => show(index) }, heading.textContent.trim()));
  function show(chosen) {
    buttons.forEach((button, index) => button.setAttribute("aria-pressed", index === chosen));
    parts.forEach((part, index) => part.forEach((each, place) => each.classList.toggle("away", index !== chosen || !place)));
  }
  parts[0][0].before(make("div", { class: "tabs" }, ...buttons));
  show(0);
}

function start(widgets) {
  document.querySelectorAll("section").forEach(tabs);
  const waiting = new Set(document.querySelectorAll(".plot, [data-widget]"));
  function draw(element) {
    if (!waiting.delete(element)) return;
    const data = JSON.parse(element.nextElementSibling.textContent);
    if (element.dataset.widget) widgets[element.dataset.widget](element, data);
    else Plotly.newPlot(element, data.data, { template: TEMPLATE, ...data.layout }, CONFIG);
  }
  const watcher = new IntersectionObserver(
    (entries) => entries.filter((entry) => entry.isIntersecting).forEach((entry) => setTimeout(draw, 0, entry.target)),
    { rootMargin: "400px" },
  );
  waiting.forEach((element) => watcher.observe(element));

  // Paper is laid out at one fixed width and then scaled, so figures are fitted to that width first.
  const refit = () => document.querySelectorAll(".js-plotly-plot").forEach((plot) => Plotly.relayout(plot, { width: null, autosize: true }));
  addEventListener("beforeprint", () => {
    document.body.classList.add("paper");
    refit();
    [...waiting].forEach(draw);
  });
  addEventListener("afterprint", () => (document.body.classList.remove("paper"), refit()));

  document.addEventListener("click", (event) => {
    if (event.target.dataset?.save) save(event.target);
    if (event.target.matches("nav a")) {
      event.preventDefault(); // in a notebook's frame, following the link would load the notebook itself
      document.querySelector(event.target.getAttribute("href")).scrollIntoView();
    }
  });
}
