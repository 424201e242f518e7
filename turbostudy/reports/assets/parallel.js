// Parallel coordinates on a canvas, which needs no WebGL and so also prints.

/**
 * `columns` have a label, `low`, `high`, `ticks` and a `position` a run. Dragging along an axis calls
 * `onbrush(column, [low, high])`, and a click on it `onbrush(column, null)`.
 * Returns the element, and a function that draws layers of {rows, colour, width, opacity}.
 */
function parallel(columns, onbrush) {
  const WIDTH = 1120, HEIGHT = 320, TOP = 44, BOTTOM = 304, SIDE = 70, SHARPNESS = 1.5, MOST_LINES = 1500;
  const gap = (WIDTH - 2 * SIDE) / Math.max(columns.length - 1, 1);
  const height = ({ low, high }, value) => BOTTOM - (BOTTOM - TOP) * (high > low ? (value - low) / (high - low) : 0.5);
  const canvas = make("canvas", { width: WIDTH * SHARPNESS, height: HEIGHT * SHARPNESS });
  const overlay = make("svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}` });

  const marks = columns.map((column, index) => {
    const mark = make("rect", { class: "brush", x: -8, width: 16, height: 0 });
    const valueAt = (event) => {
      const y = new DOMPoint(event.clientX, event.clientY).matrixTransform(overlay.getScreenCTM().inverse()).y;
      return column.low + ((column.high - column.low) * (BOTTOM - y)) / (BOTTOM - TOP);
    };
    let anchor = null;
    const grip = make("rect", {
      class: "grip", x: -18, width: 36, y: TOP - 8, height: BOTTOM - TOP + 16,
      onpointerdown: (event) => ((anchor = valueAt(event)), grip.setPointerCapture(event.pointerId), onbrush(column, null)),
      onpointermove: (event) => anchor !== null && onbrush(column, [anchor, valueAt(event)].sort((a, b) => a - b)),
      onpointerup: () => (anchor = null),
    });
    const crowded = columns.some((each) => each.label.length * 7 > gap);
    const title = shortened(column.label, Math.floor(Math.min(crowded ? 2 * gap : gap, index % (columns.length - 1) ? 400 : 2 * SIDE) / 7));
    overlay.append(
      make("g", { transform: `translate(${SIDE + gap * index})` },
        make("line", { y1: TOP, y2: BOTTOM, stroke: INK }),
        make("text", { class: "name", y: crowded && index % 2 ? 14 : 29 }, title, make("title", {}, column.label)),
        ...column.ticks.map(([value, text]) => make("text", { class: "tick", x: 5, y: height(column, value) + 4 }, shortened(text, 12))),
        mark, grip),
    );
    return mark;
  });

  function draw(layers, brushes) {
    const pen = canvas.getContext("2d");
    pen.setTransform(SHARPNESS, 0, 0, SHARPNESS, 0, 0);
    pen.clearRect(0, 0, WIDTH, HEIGHT);
    for (const { rows, colour, width, opacity } of layers) {
      Object.assign(pen, { strokeStyle: colour, lineWidth: width, globalAlpha: opacity });
      for (let at = 0; at < rows.length; at += Math.ceil(rows.length / MOST_LINES)) {
        pen.beginPath();
        columns.forEach((column, index) => pen.lineTo(SIDE + gap * index, height(column, column.position[rows[at]])));
        pen.stroke();
      }
    }
    columns.forEach((column, index) => {
      const [bottom, top] = (brushes.get(column) ?? [0, 0]).map((value) => Math.min(Math.max(height(column, value), TOP - 8), BOTTOM + 8));
      marks[index].setAttribute("y", top);
      marks[index].setAttribute("height", bottom - top);
    });
  }
  return [make("div", { class: "parallel" }, canvas, overlay), draw];
}
