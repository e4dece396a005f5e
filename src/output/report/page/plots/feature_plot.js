// The plot of one feature's counts in all samples.

/** @typedef {{sample: number, count: number, expected: number, kind: Call["kind"] | ""}} PlottedCount */

const seriesLines = (getElement("series").textContent ?? "").split("\n");

/** Returns [] if the page omits the counts of `feature`. @type {(feature: number) => PlottedCount[]} */
function getFeatureCounts(feature) {
  if (!seriesLines[feature]) return [];
  const values = seriesLines[feature].split("\t").slice(1).map(Number);
  const outlierSamples = new Set(report.outlierSamples[feature]);
  const listedKinds = new Map(calls.filter((call) => call.feature === feature).map((call) => [call.sample, call.kind]));
  return sampleIndices.map((sample) => {
    const [count, expected] = [values[sample], values[samples.length + sample]];
    const direction = outlierSamples.has(sample + 1) ? "high" : outlierSamples.has(-sample - 1) ? "low" : "";
    const isReversed = direction === "high" ? count <= expected : direction === "low" && count >= expected;
    const kind = listedKinds.get(sample) ?? (isReversed && isClassic ? "library size" : direction);
    return { sample, count, expected, kind };
  });
}

/**
 * @param {HTMLElement} figure
 * @param {string} title
 * @param {PlottedCount[]} counts
 * @param {{isLog: boolean, isAdjusted: boolean, selected: number}} options The `selected` sample is always labelled.
 */
function plotFeature(figure, title, counts, { isLog, isAdjusted, selected }) {
  const meanSize = sumValues(librarySizes) / samples.length;
  const factors = librarySizes.map((size) => (isAdjusted && size > 0 ? meanSize / size : 1));
  const values = counts.map(({ count, expected }, j) => [count * factors[j], expected * factors[j]]);
  const max = findMax([1, ...values.flat()]);
  const sampleAxis = new SampleAxis(figure.clientWidth);
  const frame = createPlot(figure, `Counts of ${title} in each sample`, {
    top: 56,
    bottomMargin: sampleAxis.bottomMargin,
    height: 270,
    axis: isLog ? makeLogAxis(findMin([max, ...values.flat()]), max, true) : makeLinearAxis(0, max),
    label: isAdjusted ? "count at the mean library size" : "count",
  });
  const heading = truncateMiddle(title, Math.floor((frame.right - frame.left) / 8));
  drawText(frame.svg, heading, { x: frame.left, y: 16, "font-size": 14, "font-weight": "bold" });
  const kinds = new Set(counts.map(({ kind }) => kind));
  addLegend(frame, 36, {
    expected: "expected",
    high: kinds.has("high") && "too high",
    low: kinds.has("low") && "too low",
    ring: kinds.has("library size") && "library size",
    band: suspectIndices.length > 0 && "suspect",
  });
  sampleAxis.draw(frame);

  const radius = clamp(sampleAxis.step / 3, 1.2, 3.5);
  const [expectedLayer, inlierLayer, outlierLayer] = [0, 1, 2].map(() => drawElement(frame.svg, "g", {}));
  const presentCounts = counts.filter(({ count }) => !Number.isNaN(count));
  const points = presentCounts.map(({ sample, count, expected, kind }) => {
    const [x, [y, expectedY]] = [sampleAxis.positions[sample], values[sample].map(frame.scaleY)];
    const mark = kind === "high" || kind === "low" ? kind : kind === "library size" ? "ring" : "point";
    if (!Number.isNaN(expected)) {
      drawMark(expectedLayer, "expected", x, expectedY, radius * 0.8);
      if (mark === "high" || mark === "low")
        drawLine(outlierLayer, [x, y, x, expectedY], COLOURS[mark], { "stroke-dasharray": "2 2" });
    }
    drawMark(kind ? outlierLayer : inlierLayer, mark, x, y, kind ? 3.5 : radius).dataset.sample = String(sample + 1);
    const details = `${formatNumber(count)}, expected ${formatNumber(expected)}${kind ? ` (${kind})` : ""}`;
    const priority = sample === selected ? Infinity : kind ? 1 + Math.abs(computeLog2Fold(count, expected)) : 0;
    return { x, y, text: `${describeSample(sample)}: ${details}`, link: makeSampleLink(sample), sample, priority };
  });
  const labelled = points.filter(({ priority }) => priority > 0).sort((a, b) => b.priority - a.priority);
  const labels = labelled.map((point) => ({ ...point, text: sampleLabels[point.sample] }));
  addLabels(frame, labels);
  addPointCursor(frame, sortByX(points), COLUMN_Y_WEIGHT);
}
