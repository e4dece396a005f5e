// SVG primitives. Styles are attributes, so that a saved plot is self-contained, and names are text nodes.

// style.css defines the values for each theme. Every colour encoding is repeated by a shape.
const COLOURS = {
  high: "var(--high)",
  low: "var(--low)",
  neutral: "var(--neutral)",
  expected: "var(--expected)",
  foreground: "var(--foreground)",
  muted: "var(--muted)",
  background: "var(--background)",
  grid: "var(--grid)",
  warning: "var(--warning)",
};
const FONT = "Helvetica, Arial, sans-serif";
const CENTRED = { "text-anchor": "middle" };
const RIGHT_ALIGNED = { "text-anchor": "end" };
const canvasContext = makeElement("canvas").getContext("2d");

/** @type {(text: string, fontStyle?: string) => number} */
function measureText(text, fontStyle = "12px") {
  if (!canvasContext) return 0;
  canvasContext.font = `${fontStyle} ${FONT}`;
  return canvasContext.measureText(text).width;
}

/** @type {(indices: number[]) => number} */
const getMaxLabelWidth = (indices) => findMax([0, ...indices.map((j) => measureText(sampleLabels[j], "bold 11px"))]);

/** @type {(sample: number) => Attributes} */
const getLabelStyle = (sample) => ({
  "font-size": 11,
  "font-weight": isSuspect(sample) ? "bold" : "normal",
  fill: isSuspect(sample) ? COLOURS.high : COLOURS.foreground,
});

/** @type {(parent: Element | null, tag: string, attributes: Attributes) => SVGElement} */
function drawElement(parent, tag, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes))
    element.setAttribute(name, String(typeof value === "number" ? Math.round(value * 100) / 100 : value));
  parent?.append(element);
  return element;
}

/** @type {(parent: Element, text: string, attributes: Attributes) => void} */
function drawText(parent, text, attributes) {
  // XML cannot represent most control characters.
  drawElement(parent, "text", attributes).textContent = text.replace(/\p{Cc}/gu, " ");
}

/** @type {(parent: Element, coordinates: number[], stroke: string, attributes?: Attributes) => SVGElement} */
const drawLine = (parent, [x1, y1, x2, y2], stroke, attributes) =>
  drawElement(parent, "line", { x1, y1, x2, y2, stroke, ...attributes });

/** @type {(parent: Element, box: number[], fill: string, attributes?: Attributes) => SVGElement} */
const drawRect = (parent, [x, y, width, height], fill, attributes) =>
  drawElement(parent, "rect", { x, y, width, height, fill, ...attributes });

const makeSwatch = (width = 14) => drawElement(null, "svg", { width, height: 14, "aria-hidden": "true" });

/** @type {(min: number, max: number, minStep?: number) => Axis} */
function makeLinearAxis(min, max, minStep = 1) {
  const rawStep = Math.max((max - min) / 6, minStep);
  const decade = 10 ** Math.floor(Math.log10(rawStep));
  const step = decade * ([1, 2, 5].find((factor) => factor * decade >= rawStep) ?? 10);
  const firstStep = Math.floor(min / step);
  const stepCount = Math.max(Math.ceil(max / step) - firstStep, 1);
  const ticks = Array.from({ length: stepCount + 1 }, (_, i) => (firstStep + i) * step);
  return { ticks, normalize: (value) => (value / step - firstStep) / stepCount };
}

/** The axis spans `values` plus a 7% margin, and does not extend to a tick. @type {(values: number[]) => Axis} */
function makePaddedAxis(values) {
  const margin = 0.07 * (findMax(values) - findMin(values)) || 1;
  const [min, max] = [findMin(values) - margin, findMax(values) + margin];
  const ticks = makeLinearAxis(min, max, 0.001).ticks.filter((tick) => tick >= min && tick <= max);
  return { ticks, normalize: (value) => (value - min) / (max - min) };
}

/** If `hasZero` is true, the scale is log(1 + value). @type {(min: number, max: number, hasZero?: boolean) => Axis} */
function makeLogAxis(min, max, hasZero = false) {
  const computeLog = (/** @type {number} */ value) => Math.log10(hasZero ? value + 1 : value);
  const start = Math.max(computeLog(min) - 0.08, hasZero ? 0 : -Infinity);
  const span = computeLog(max) + 0.08 - start;
  const normalize = (/** @type {number} */ value) => (computeLog(value) - start) / span;
  const factors = span > 3 ? [1] : span > 1 ? [1, 2, 5] : [1, 1.5, 2, 3, 4, 5, 7];
  const decades = Array.from({ length: 16 }, (_, i) => 10 ** (i + (hasZero ? 0 : -5)));
  const ticks = [...(hasZero ? [0] : []), ...decades.flatMap((decade) => factors.map((factor) => factor * decade))];
  return { ticks: ticks.filter((tick) => normalize(tick) >= 0 && normalize(tick) <= 1), normalize };
}

// Replaces the content of `figure` with an empty SVG element.
/** @type {(figure: HTMLElement, description: string, height: number) => SVGElement} */
function createSvg(figure, description, height) {
  const width = figure.clientWidth;
  const geometry = { width, height, viewBox: `0 0 ${width} ${height}` };
  const style = { "font-family": FONT, "font-size": 12, fill: COLOURS.foreground };
  const svg = drawElement(null, "svg", { ...geometry, role: "img", "aria-label": description, ...style });
  figure.replaceChildren(svg);
  return svg;
}

/**
 * Creates an empty plot with a vertical axis.
 * @param {HTMLElement} figure
 * @param {string} description
 * @param {{axis: Axis, label: string, top?: number, bottomMargin?: number, height?: number}} options
 * @returns {Frame}
 */
function createPlot(figure, description, { axis, label, top = 14, bottomMargin = 44, height = 250 }) {
  const svg = createSvg(figure, description, top + height + bottomMargin);
  const [left, right, bottom] = [56, figure.clientWidth - 14, top + height];
  const scaleY = (/** @type {number} */ value) => bottom - axis.normalize(value) * height;
  for (const tick of axis.ticks) {
    const y = scaleY(tick);
    drawLine(svg, [left, y, right, y], tick === 0 ? COLOURS.neutral : COLOURS.grid);
    drawText(svg, formatTick(axis.isMirrored ? Math.abs(tick) : tick), { x: left - 6, y: y + 4, ...RIGHT_ALIGNED });
  }
  drawText(svg, label, { transform: `translate(13 ${top + height / 2}) rotate(-90)`, ...CENTRED });
  return { figure, svg, left, right, top, bottom, scaleY };
}

/** Returns the x scale function. @type {(frame: Frame, axis: Axis, label: string) => (value: number) => number} */
function addHorizontalAxis({ svg, left, right, top, bottom }, axis, label) {
  const scaleX = (/** @type {number} */ value) => left + axis.normalize(value) * (right - left);
  let x = -Infinity;
  for (const tick of axis.ticks) {
    if (scaleX(tick) - x < 34) continue;
    x = scaleX(tick);
    drawLine(svg, [x, top, x, bottom], COLOURS.grid);
    drawText(svg, formatTick(tick), { x, y: bottom + 16, ...CENTRED });
  }
  drawText(svg, label, { x: (left + right) / 2, y: bottom + 36, ...CENTRED });
  return scaleX;
}

/** @type {Record<Mark, (radius: number) => Attributes>} */
const MARK_STYLES = {
  high: () => ({ d: "M0-7L6.5 4H-6.5Z", fill: COLOURS.high, stroke: COLOURS.background }),
  low: () => ({ d: "M0 7L6.5-4H-6.5Z", fill: COLOURS.low, stroke: COLOURS.background }),
  expected: (r) => ({ d: `M${-2 * r} 0H${2 * r}`, stroke: COLOURS.expected, "stroke-width": Math.min(2, r) }),
  suspect: () => ({ d: "M0-6.5L6.5 0L0 6.5L-6.5 0Z", fill: COLOURS.high, stroke: COLOURS.foreground }),
  selected: () => ({ d: "M0-7L5.5 0L0 7L-5.5 0Z", fill: COLOURS.foreground, stroke: COLOURS.background }),
  band: () => ({ d: "M-6-7H6V7H-6Z", fill: COLOURS.warning }),
  ring: (r) => ({ r: r + 1.5, fill: "none", stroke: COLOURS.foreground, "stroke-width": 1.5 }),
  point: (r) => ({ r, fill: COLOURS.neutral, "fill-opacity": 0.75 }),
};

/** @type {(parent: Element, mark: Mark, x: number, y: number, radius?: number) => SVGElement} */
function drawMark(parent, mark, x, y, radius = 3.5) {
  const style = MARK_STYLES[mark](radius);
  const transform = `translate(${x.toFixed(2)} ${y.toFixed(2)})`;
  return drawElement(parent, "d" in style ? "path" : "circle", { class: mark, transform, ...style });
}

/** @type {(frame: Frame, y: number, textByMark: Partial<Record<Mark, string | false>>) => void} */
function addLegend({ svg, left, right }, y, textByMark) {
  const legend = drawElement(svg, "g", { class: "legend" });
  const entries = /** @type {[Mark, string][]} */ (Object.entries(textByMark).filter(([, text]) => text));
  const widths = entries.map(([, text]) => 28 + measureText(text));
  let x = Math.max(Math.min(left, right - sumValues(widths) + 14), 0) + 7;
  entries.forEach(([mark, text], i) => {
    drawMark(legend, mark, x, y - 4).removeAttribute("class");
    drawText(legend, text, { x: x + 11, y });
    x += widths[i];
  });
}

/** Saves the SVG with CSS variables resolved in the light theme. @type {(figure: HTMLElement, name: string) => void} */
function savePlot(figure, name) {
  const root = document.documentElement;
  const copy = /** @type {Element} */ (figure.querySelector(":scope > svg")?.cloneNode(true));
  copy.querySelector(".cursor")?.remove();
  const theme = root.dataset.theme;
  root.dataset.theme = "light";
  /** @type {(match: string, attribute: string, variable: string) => string} */
  const resolveVariable = (_, attribute, variable) =>
    `${attribute}="${getComputedStyle(root).getPropertyValue(variable).trim()}"`;
  const text = new XMLSerializer()
    .serializeToString(copy)
    .replace(/(fill|stroke)="var\((--[\w-]+)\)"/g, resolveVariable);
  root.dataset.theme = theme;
  downloadFile(`${name}.svg`, [text], "image/svg+xml");
}
