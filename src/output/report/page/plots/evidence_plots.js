// The plots of the evidence for a verdict, and the volcano plot of a sample that was tested against a reference.

// Draws one row per marker, with the count of sample `selected` and the bands of its group and of its partner.
/** @type {(figure: HTMLElement, markers: Marker[], selected: number, bandNames: string[]) => void} */
function plotMarkers(figure, markers, selected, [groupName, partnerName]) {
  // The bands use the colours of the sample map, unless those are equal.
  const groupLevel = samples[selected].group % PALETTE_SIZE;
  const partnerLevel = (samples[selected].partner?.group ?? groupLevel) % PALETTE_SIZE;
  const levels = [groupLevel, partnerLevel === groupLevel ? (groupLevel + 1) % PALETTE_SIZE : partnerLevel];
  const isHigherInPartner = (/** @type {Marker} */ marker) => Number(marker[3][1] > marker[2][1]);
  const rows = [...markers].sort((a, b) => isHigherInPartner(b) - isHigherInPartner(a));
  const genes = rows.map(([feature]) => truncateMiddle(getGeneName(feature), 20));
  const [top, rowHeight] = [6, 21];
  const bottom = top + rowHeight * rows.length;
  const description = `Marker genes in ${sampleLabels[selected]}, in ${groupName} and in ${partnerName}`;
  const svg = createSvg(figure, description, bottom + 44);
  const [left, right] = [14 + findMax(genes.map((gene) => measureText(gene))), figure.clientWidth - 14];
  /** @type {Frame} */
  const frame = { figure, svg, left, right, top, bottom, scaleY: (row) => top + rowHeight * (row + 0.5) };
  const values = rows.flatMap(([, count, ...bands]) => [count, ...bands.flat()]);
  const axis = makeLogAxis(findMin(values), findMax(values), true);
  const scaleX = addHorizontalAxis(frame, axis, "count at the median library size");
  /** @type {(parent: Element, index: number, xs: number[], y: number) => void} */
  const drawBand = (parent, index, [low, median, high], y) => {
    const fill = `var(--level-${levels[index]})`;
    drawRect(parent, [low - 3, y - 6, high - low + 6, 12], fill, { rx: index === 0 ? 0 : 6, "fill-opacity": 0.45 });
    drawRect(parent, [median - 1, y - 6, 2, 12], fill, { class: index === 0 ? "group-median" : "partner-median" });
  };
  const points = rows.map(([feature, count, ...bands], row) => {
    const [x, y] = [scaleX(count), frame.scaleY(row)];
    drawLine(svg, [left, y, right, y], COLOURS.grid, { "stroke-dasharray": "1 3" });
    drawText(svg, genes[row], { class: "label", x: left - 8, y: y + 4, ...RIGHT_ALIGNED });
    bands.forEach((band, index) => drawBand(svg, index, band.map(scaleX), y));
    drawMark(svg, "selected", x, y);
    const medians = `${formatNumber(bands[0][1])} in ${groupName}, ${formatNumber(bands[1][1])} in ${partnerName}`;
    const text = `${describeGene(feature)}: ${formatNumber(count)} here; ${medians}`;
    return { x, y, text, link: makeGeneLink(feature, selected) };
  });
  const legendEntries = [groupName, partnerName, sampleLabels[selected]].map((name, index) => {
    const swatch = makeSwatch(24);
    if (index < 2) drawBand(swatch, index, [4, 12, 20], 7);
    else drawMark(swatch, "selected", 14, 7);
    return makeElement("span", {}, swatch, name);
  });
  figure.prepend(makeElement("p", { className: "legend" }, ...legendEntries));
  addPointCursor(frame, points);
}

/** @typedef {[count: number, otherCount: number, isDeparture: number]} Pair */

// Draws a mean-difference plot whose log2 fold changes are clamped to [-maxFold, maxFold].
/** @type {(figure: HTMLElement, pairs: Pair[], otherName: string, maxFold: number) => void} */
function plotPairs(figure, pairs, otherName, maxFold) {
  if (pairs.length === 0) return;
  const options = { axis: makePaddedAxis([-maxFold, maxFold]), label: "log2 fold change", top: 26, height: 200 };
  const frame = createPlot(figure, `Each gene's fold change from ${otherName}`, options);
  drawText(frame.svg, `Against ${otherName}`, { x: frame.left, y: 16, "font-weight": "bold" });
  const means = pairs.map(([count, otherCount]) => (count + otherCount) / 2);
  const scaleX = addHorizontalAxis(frame, makeLogAxis(findMin(means), findMax(means), true), "mean of the two counts");
  const points = pairs.map(([count, otherCount, isDeparture], i) => {
    const [x, y] = [scaleX(means[i]), frame.scaleY(clamp(computeLog2Fold(count, otherCount), -maxFold, maxFold))];
    const mark = drawMark(frame.svg, !isDeparture ? "point" : count > otherCount ? "high" : "low", x, y, 2);
    if (isDeparture) mark.setAttribute("transform", `${mark.getAttribute("transform")} scale(0.7)`);
    return { x, y, text: `${formatNumber(count)} here, ${formatNumber(otherCount)} in ${otherName}` };
  });
  addPointCursor(frame, sortByX(points));
}

// `volcano` holds the downsampled points of all tested genes, and `topCounts` the most significant genes.
/** @type {(figure: HTMLElement, volcano: number[], topCounts: Call[]) => void} */
function plotVolcano(figure, volcano, topCounts) {
  const [log2Folds, negLog10Ps] = [0, 1].map((offset) => volcano.filter((_, i) => i % 2 === offset));
  // The axis is capped, because -log10 p of one unexpressed gene can be 100 times that of the next gene.
  const maxY = Math.min(findMax([4, ...negLog10Ps]), 50);
  const label = findMax(negLog10Ps) > maxY ? `\u2212log10 p, cut off at ${maxY}` : "\u2212log10 p";
  const options = { axis: makeLinearAxis(0, maxY), label, top: 34, height: 340 };
  const frame = createPlot(figure, "Volcano plot: each gene's p-value against its fold change", options);
  const maxX = findMax([1, ...log2Folds.map(Math.abs)]);
  const scaleX = addHorizontalAxis(frame, makePaddedAxis([-maxX, maxX]), "log2 fold change from the expected count");
  const scaleY = (/** @type {number} */ negLog10P) => frame.scaleY(Math.min(negLog10P, maxY));
  addLegend(frame, 14, { point: "not called", high: "too high", low: "too low" });
  const path = log2Folds.map((fold, i) => `M${scaleX(fold).toFixed(1)} ${scaleY(negLog10Ps[i]).toFixed(1)}h0`).join("");
  const style = { stroke: COLOURS.neutral, "stroke-width": 4.5, "stroke-linecap": "round", "stroke-opacity": 0.7 };
  drawElement(frame.svg, "path", { class: "genes", d: path, ...style });
  const points = topCounts.map(({ feature, sample, kind, count, expected, log2Fold, negLog10P }) => {
    const [x, y] = [scaleX(log2Fold), scaleY(negLog10P)];
    if (kind === "high" || kind === "low") drawMark(frame.svg, kind, x, y);
    const details = `${formatNumber(count)}, expected ${formatNumber(expected)}; p = ${formatProbability(negLog10P)}`;
    return { x, y, text: `${describeGene(feature)}: ${details}`, link: makeGeneLink(feature, sample), feature };
  });
  const labelled = points.slice(0, clamp(topCounts.filter(({ kind }) => kind !== "not called").length, 3, 12));
  const labels = labelled.map((point) => ({ ...point, text: truncateMiddle(getGeneName(point.feature), 20) }));
  addLabels(frame, labels);
  addPointCursor(frame, points);
}
