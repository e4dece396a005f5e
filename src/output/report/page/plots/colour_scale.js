// Maps a categorical or numeric property of the samples to colours and shapes.

const PALETTE_SIZE = 8;
const SHAPES = [
  "M-1 0A1 1 0 1 0 1 0A1 1 0 1 0-1 0",
  "M-.9-.9H.9V.9H-.9Z",
  "M0-1.2L1.15.9H-1.15Z",
  "M0-1.25L1.25 0L0 1.25L-1.25 0Z",
  "M0 1.2L1.15-.9H-1.15Z",
];
const VIRIDIS = [
  [68, 1, 84],
  [59, 82, 139],
  [33, 145, 140],
  [94, 201, 98],
  [253, 231, 37],
];

/** Returns the RGB components for `fraction` in [0, 1]. @type {(fraction: number) => number[]} */
function interpolateViridis(fraction) {
  const position = clamp(fraction || 0, 0, 1) * (VIRIDIS.length - 1);
  const stop = Math.min(Math.floor(position), VIRIDIS.length - 2);
  return VIRIDIS[stop].map((start, i) => Math.round(start + (position - stop) * (VIRIDIS[stop + 1][i] - start)));
}

/** @type {(minLabel: string, maxLabel: string) => HTMLElement} */
function makeColourBar(minLabel, maxLabel) {
  const bar = makeElement("span", { className: "colour-bar" });
  bar.style.background = `linear-gradient(to right, ${VIRIDIS.map((stop) => `rgb(${stop})`)})`;
  return makeElement("span", {}, minLabel, bar, maxLabel);
}

class ColourScale {
  /** @param {SheetColumn} column */
  constructor({ name, levels, values }) {
    this.name = name;
    this.levels = levels;
    this.values = values.map((value) => value ?? NaN);
    this.min = findMin(this.values);
    this.max = findMax(this.values);
  }

  /** The 8 colours and 5 shapes distinguish 40 levels. @param {number} value */
  getStyle(value) {
    if (Number.isNaN(value)) return { fill: COLOURS.grid, d: SHAPES[0] };
    if (this.levels) return { fill: `var(--level-${value % PALETTE_SIZE})`, d: SHAPES[value % SHAPES.length] };
    return { fill: `rgb(${interpolateViridis((value - this.min) / (this.max - this.min))})`, d: SHAPES[0] };
  }

  /** @param {Element} parent @param {number} value @param {number} x @param {number} y @param {number} radius */
  drawValue(parent, value, x, y, radius) {
    const stroke = this.levels && !Number.isNaN(value) ? COLOURS.background : COLOURS.muted;
    const transform = `translate(${x.toFixed(1)} ${y.toFixed(1)}) scale(${radius})`;
    return drawElement(parent, "path", { ...this.getStyle(value), stroke, "stroke-width": 0.6 / radius, transform });
  }

  /** @param {number} sample */
  describeValue(sample) {
    const value = this.values[sample];
    return `${this.name} ${Number.isNaN(value) ? "not given" : (this.levels?.[value] ?? formatNumber(value))}`;
  }

  makeLegend() {
    const maxEntries = 24;
    const makeEntry = (/** @type {string} */ text, /** @type {number} */ value) => {
      const swatch = makeSwatch();
      this.drawValue(swatch, value, 7, 7, 5);
      return makeElement("span", {}, swatch, text);
    };
    const missingEntries = this.values.some(Number.isNaN) ? [makeEntry("not given", NaN)] : [];
    if (!this.levels) return [makeColourBar(formatTick(this.min), formatTick(this.max)), ...missingEntries];
    if (this.levels.length <= maxEntries) return [...makeLabels(this.levels).map(makeEntry), ...missingEntries];
    return [`${formatCount(this.levels.length, "value")}, too many to list, so colours repeat. The cursor names each.`];
  }
}

/** If the study has groups, their scale is the first. @type {() => ColourScale[]} */
function makeColourScales() {
  const verdicts = [...new Set(["ok", ...samples.map(({ verdict }) => verdict)])];
  const groups = samples.map(({ group }) => group);
  return [
    ...(hasGroups ? [{ name: "group", levels: report.groups, values: groups }] : []),
    { name: "verdict", levels: verdicts, values: samples.map(({ verdict }) => verdicts.indexOf(verdict)) },
    ...report.sheetColumns.filter(({ name, values }) => name.toLowerCase() !== "group" || `${values}` !== `${groups}`),
    { name: "reads", levels: null, values: librarySizes },
    { name: "outliers", levels: null, values: callTotals },
  ].map((column) => new ColourScale(column));
}
