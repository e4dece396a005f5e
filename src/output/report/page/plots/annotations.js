// Identifies the points of a plot, with labels for the most important ones and a cursor for all of them.

// Labels `points` in order, and skips those for which every candidate position overlaps or is out of bounds.
/** @type {(frame: Frame, points: PlotPoint[]) => void} */
function addLabels({ svg, left, right, top, bottom }, points) {
  const maxLabels = 60;
  const occupiedBoxes = points.slice(0, maxLabels).map(({ x, y }) => [x - 8, y - 7, x + 8, y + 7]);
  const offsets = [0, -1, 1, -2, 2, -3, 3, -4, 4].flatMap((line) => [1, -1].map((side) => [side, line]));
  const halo = { stroke: COLOURS.background, "stroke-width": 3, "stroke-linejoin": "round", "paint-order": "stroke" };
  for (const { x, y, text } of points.slice(0, maxLabels)) {
    const width = measureText(text);
    for (const [side, line] of offsets) {
      const [startX, centreY] = [x + side * (line === 0 ? 11 : 16), y + 14 * line];
      const endX = startX + side * width;
      const [x1, y1, x2, y2] = [Math.min(startX, endX), centreY - 6.5, Math.max(startX, endX), centreY + 6.5];
      const isInside = x1 >= left && x2 <= right + 14 && y1 >= top - 12 && y2 <= bottom;
      if (!isInside || occupiedBoxes.some((box) => x1 < box[2] && box[0] < x2 && y1 < box[3] && box[1] < y2)) continue;
      occupiedBoxes.push([x1, y1, x2, y2]);
      if (line !== 0) drawLine(svg, [x + 4 * side, y + 4 * Math.sign(line), startX - 2 * side, centreY], COLOURS.muted);
      const anchor = side > 0 ? "start" : "end";
      drawText(svg, text, { class: "label", x: startX, y: centreY + 4, "text-anchor": anchor, ...halo });
      break;
    }
  }
}

/** @type {(frame: Frame, points: PlotPoint[], indices: number[]) => void} */
function addSampleLabels(frame, points, indices) {
  const labelledPoints = indices.map((j) => ({ ...points[j], text: sampleLabels[j] }));
  addLabels(frame, labelledPoints);
}

/**
 * Adds a cursor that pointer events and the arrow keys move, and a status line that describes the selected point.
 * @param {Pick<Frame, "figure" | "svg">} frame
 * @param {(x: number, y: number) => PlotPoint | undefined} selectNearest
 * @param {(dx: number, dy: number) => PlotPoint} selectAdjacent
 */
function addCursor({ figure, svg }, selectNearest, selectAdjacent) {
  const hint = "Point at the plot, or focus it and use the arrow keys.";
  const statusLine = makeElement("p", { className: "cursor-status", ariaLive: "polite" }, hint);
  figure.append(statusLine);
  const style = { fill: "none", stroke: COLOURS.foreground, "stroke-width": 2, "pointer-events": "none" };
  const cursor = drawElement(svg, "circle", { class: "cursor", r: 0, ...style });
  /** @type {PlotPoint | undefined} */
  let selected;
  const moveCursor = (/** @type {PlotPoint | undefined} */ point) => {
    selected = point;
    const { x = 0, y = 0, text = hint, link = "" } = point ?? {};
    for (const [name, value] of Object.entries({ cx: x, cy: y, r: point ? 9 : 0 }))
      cursor.setAttribute(name, `${value}`);
    statusLine.replaceChildren(link ? makeElement("a", { href: link, tabIndex: -1 }, text) : text);
    svg.classList.toggle("has-link", Boolean(link));
  };
  const handlePointer = (/** @type {MouseEvent} */ event) => {
    const box = svg.getBoundingClientRect();
    moveCursor(selectNearest(event.clientX - box.left, event.clientY - box.top));
  };
  svg.setAttribute("tabindex", "0");
  svg.setAttribute("role", "application");
  svg.addEventListener("pointermove", handlePointer);
  svg.addEventListener("pointerup", (event) => {
    handlePointer(event);
    // Touch input has no hover state, so a tap shows the link without following it.
    if (selected?.link && event.pointerType !== "touch" && event.button === 0) location.hash = selected.link;
  });
  svg.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && selected?.link) location.hash = selected.link;
    /** @type {Record<string, [number, number] | undefined>} */
    const steps = { ArrowRight: [1, 0], ArrowLeft: [-1, 0], ArrowDown: [0, 1], ArrowUp: [0, -1] };
    const step = steps[event.key];
    if (!step) return;
    event.preventDefault();
    moveCursor(selected ? selectAdjacent(...step) : selectAdjacent(0, 0));
  });
}

/** With this `yWeight`, the cursor selects mainly by the x coordinate. */
const COLUMN_Y_WEIGHT = 0.05;

/** The arrow keys traverse `points` in order. @type {(frame: Frame, points: PlotPoint[], yWeight?: number) => void} */
function addPointCursor(frame, points, yWeight = 1) {
  if (points.length === 0) return;
  const maxDistance = 30;
  let index = 0;
  const selectNearest = (/** @type {number} */ x, /** @type {number} */ y) => {
    const distances = points.map((point) => Math.hypot(point.x - x, yWeight * (point.y - y)));
    index = distances.indexOf(findMin(distances));
    return distances[index] < maxDistance ? points[index] : undefined;
  };
  addCursor(frame, selectNearest, (dx, dy) => points[(index = (index + dx + dy + points.length) % points.length)]);
}

/** @type {(points: PlotPoint[]) => PlotPoint[]} */
const sortByX = (points) => points.sort((a, b) => a.x - b.x);
