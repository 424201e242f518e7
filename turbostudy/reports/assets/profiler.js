// The live profiler. MODELS holds, for each response, the maker of a function from encoded inputs to [mean, std].

let followedRun = null; // the explorer may pick a run before the profiler is drawn
document.addEventListener("follow", ({ detail }) => (followedRun = detail));

/** The values that a slider stops at, or null if it is continuous. */
function stops({ choices, levels, step, low, high }) {
  return choices ?? levels ?? (step && (high - low) / step <= 200 ? evenly(low, high, Math.round((high - low) / step) + 1).map((value) => +value.toPrecision(12)) : null);
}

function samples(variable, count) {
  const values = stops(variable);
  return values && (variable.choices || values.length <= count) ? values : evenly(variable.low, variable.high, count);
}

function profiler(root, { variables, responses, presets, pair, z }) {
  const WIDTH = 150, HEIGHT = 110, PAD = 6;
  const models = MODELS.map((build) => build());
  let design = [];

  /** [mean, half-width of the 95 % band] of one response at a design. */
  function predict(index, values, withBand = true) {
    const { options, std } = responses[index];
    const x = values.map((value, at) => (options[at] ? options[at].indexOf(value) : value));
    const [mean, spread] = models[index](x, withBand && std === null);
    return [mean, z * (std ?? spread)];
  }
  const changed = (values, at, value) => values.map((old, index) => (index === at ? value : old));

  const sliders = variables.map((variable, at) => {
    const values = stops(variable);
    const range = values ? { min: 0, max: values.length - 1, step: 1 } : { min: variable.low, max: variable.high, step: variable.step ?? "any" };
    const move = (value) => ((design[at] = value), redraw());
    const slider = make("input", { type: "range", ...range, "aria-label": variable.label, oninput: () => move(values ? values[slider.value] : +slider.value) });
    const typed = () => (Number.isFinite(box.valueAsNumber) ? move(box.valueAsNumber) : redraw());
    const box = variable.choices ? make("output") : make("input", { type: "number", step: "any", "aria-label": `${variable.label}, value`, onchange: typed });
    const show = () => {
      const nearest = values?.findIndex((value) => value === design[at] || (!variable.choices && value >= design[at]));
      slider.value = values ? (nearest < 0 ? values.length : nearest) : design[at];
      box.value = number(design[at], 5);
    };
    return { show, element: make("div", { class: "slider" }, slider, make("span", { title: variable.label }, variable.label), box) };
  });

  const panelled = variables.flatMap((variable, at) => (variable.panel ? [at] : []));
  const grid = make("div", { class: "profiler", style: `grid-template-columns: 170px 48px repeat(${panelled.length}, minmax(0, 230px))` });
  const rows = responses.map(({ label }) => {
    const row = { value: make("output"), band: make("small"), scale: make("div", { class: "scale" }) };
    row.panels = panelled.map(() => make("svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, preserveAspectRatio: "none" }));
    grid.append(make("div", { class: "response" }, make("span", {}, label), row.value, row.band), row.scale, ...row.panels);
    return row;
  });
  grid.append(make("div"), make("div"), ...panelled.map((at) => sliders[at].element));

  function drawResponse({ value, band, scale, panels }, index) {
    const [mean, half] = predict(index, design);
    value.value = number(mean, 5);
    value.dataset.number = mean;
    band.textContent = `± ${number(half, 2)}`;
    band.dataset.number = half;
    const curves = panelled.map((at) => samples(variables[at], 21).map((x) => [x, ...predict(index, changed(design, at, x))]));
    const means = curves.flat().map(([, y]) => y);
    const least = Math.min(responses[index].low, ...means), most = Math.max(responses[index].high, ...means);
    const [low, high] = [least - 0.05 * (most - least), most + 0.05 * (most - least)];
    const down = (y) => (HEIGHT * (high - y)) / (high - low);
    scale.replaceChildren(make("span", {}, number(high, 3)), make("span", {}, number(low, 3)));
    curves.forEach((curve, panel) => {
      const { choices, low: from, high: to } = variables[panelled[panel]];
      const share = (x) => (choices ? (choices.indexOf(x) + 0.5) / choices.length : (x - from) / (to - from || 1));
      const along = (x) => PAD + (WIDTH - 2 * PAD) * share(x);
      const reach = choices ? (0.3 * WIDTH) / choices.length : 0;
      const pieces = choices ? curve.map(([x, ...rest]) => [[along(x) - reach, ...rest], [along(x) + reach, ...rest]]) : [curve.map(([x, ...rest]) => [along(x), ...rest])];
      const trace = (piece, side) => piece.map(([x, y, spread]) => `${x},${down(y + side * spread)}`);
      panels[panel].replaceChildren(
        make("path", { class: "band", d: pieces.map((piece) => `M${[...trace(piece, 1), ...trace(piece, -1).reverse()].join(" ")}Z`).join("") }),
        make("path", { class: "mean", d: pieces.map((piece) => `M${trace(piece, 0).join(" ")}`).join("") }),
        make("path", { class: "here", d: `M0,${down(mean)}H${WIDTH}M${along(design[panelled[panel]])},0V${HEIGHT}` }),
      );
    });
  }

  const chosen = { response: 0, across: pair[0], up: pair[1] };
  const picker = (title, list, key) => menu(title, list.map(({ label }) => label), chosen[key], (index) => ((chosen[key] = index), drawContour()));
  const [figure, plot] = liveFigure("Contour of a pair, predicted", 400,
    picker("Response", responses, "response"), picker("Across", variables, "across"), picker("Up", variables, "up"));

  function drawContour() {
    if (variables.length < 2) return;
    const { response, across, up } = chosen;
    const [xs, ys] = [across, up].map((at) => samples(variables[at], 31));
    const values = ys.map((y) => xs.map((x) => predict(response, changed(changed(design, across, x), up, y), false)[0]));
    const shown = (at, list) => (variables[at].choices ? list.map(literal) : list);
    const axis = (at, list) => ({ title: { text: literal(variables[at].label) }, ...(variables[at].choices ? { type: "category" } : { range: [list[0], list.at(-1)] }) });
    const map = {
      type: variables[across].choices || variables[up].choices ? "heatmap" : "contour", name: "Predicted",
      x: shown(across, xs), y: shown(up, ys), z: values, colorscale: "Viridis", line: { width: 0.4 }, ncontours: 16,
      colorbar: { thickness: 12, title: { text: literal(responses[response].label), side: "right" } },
    };
    const here = { name: "Sliders", x: shown(across, [design[across]]), y: shown(up, [design[up]]), mode: "markers", cliponaxis: false, marker: { color: RED, size: 12, line: { color: "#fff", width: 2 } } };
    Plotly.react(plot, [map, here], { template: TEMPLATE, showlegend: false, xaxis: axis(across, xs), yaxis: axis(up, ys) }, CONFIG);
  }

  const warning = make("span", { class: "warning" });
  function drawProfiles() {
    sliders.forEach(({ show }) => show());
    rows.forEach(drawResponse);
    const beyond = variables.filter(({ tried: [low, high] }, at) => design[at] < low || design[at] > high);
    warning.textContent = beyond.length ? `Beyond every successful run, so extrapolated: ${beyond.map(({ name }) => name).join(", ")}` : "";
  }
  let resting;
  const redraw = paced(() => {
    drawProfiles();
    clearTimeout(resting);
    resting = setTimeout(drawContour, 120);
  });

  const go = (values) => values.includes(null) || ((design = [...values]), redraw());
  const starts = presets.map(([title, values]) => make("button", { onclick: () => go(values) }, title));
  const others = sliders.filter((_, at) => !variables[at].panel).map(({ element }) => element);
  root.append(
    make("div", { class: "controls" }, ...starts, warning), grid,
    others.length ? make("details", {}, make("summary", {}, `${others.length} more variables, of less effect`), make("div", { class: "sliders" }, ...others)) : "",
    variables.length > 1 ? figure : "",
  );
  const valuesOf = (run) => variables.map(({ name }) => run(name));
  document.addEventListener("follow", ({ detail }) => go(valuesOf(detail)));
  design = followedRun && !valuesOf(followedRun).includes(null) ? valuesOf(followedRun) : [...presets[0][1]];
  drawProfiles();
  drawContour();
}
