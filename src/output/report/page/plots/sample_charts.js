// The plots that have one bar or point per sample.

/** A categorical x axis of the samples, ordered by group. The constructor computes the margin for its labels. */
class SampleAxis {
  /** `draw` stores the x coordinate of each sample here. @type {number[]} */
  positions = [];
  step = 0;

  /** @param {number} figureWidth */
  constructor(figureWidth) {
    const width = figureWidth - 70;
    this.hasSampleLabels = (0.9 * width) / samples.length >= 11;
    const maxLabelWidth = this.hasSampleLabels ? getMaxLabelWidth(sampleIndices) : 0;
    this.areSamplesHorizontal = (0.85 * width) / samples.length > maxLabelWidth + 6;
    this.labelHeight = !this.hasSampleLabels ? 4 : this.areSamplesHorizontal ? 20 : 8 + maxLabelWidth;
    /** @type {number[][]} */
    this.members = report.groups.map(() => []);
    samples.forEach((sample, j) => this.members[sample.group].push(j));
    const groupWidths = this.members.map(({ length }) => (width * length) / samples.length);
    const labelWidths = groupLabels.map((label) => measureText(label, "bold 11px"));
    this.hasGroupLabels = hasGroups && computeQuantile(groupWidths, 0.1) >= 12;
    this.areGroupsHorizontal = !this.hasGroupLabels || groupWidths.every((limit, i) => labelWidths[i] + 4 <= limit);
    const captionHeight = hasGroups || !this.hasSampleLabels ? 26 : 8;
    this.bottomMargin = this.labelHeight + (this.areGroupsHorizontal ? captionHeight : 14 + findMax(labelWidths));
  }

  /** @param {Frame} frame */
  draw({ svg, left, right, top, bottom }) {
    const groupCount = report.groups.length;
    const groupSpacing = groupCount > 40 ? 0 : Math.max(0.6, samples.length / 12 / Math.max(groupCount, 8));
    this.step = (right - left) / (samples.length + groupSpacing * (groupCount - 1));
    const [lineY, bandWidth] = [bottom + this.labelHeight + 4, Math.max(this.step, 2)];
    const bandStyle = { class: "suspect", "fill-opacity": 0.6 };
    let [start, lastLabelX] = [left, -Infinity];
    this.members.forEach((indices, group) => {
      indices.forEach((j, index) => {
        const x = (this.positions[j] = start + (index + 0.5) * this.step);
        if (isSuspect(j)) drawRect(svg, [x - bandWidth / 2, top, bandWidth, bottom - top], COLOURS.warning, bandStyle);
        const layout = getAxisLabelLayout(x, bottom + 6, this.areSamplesHorizontal);
        if (this.hasSampleLabels) drawText(svg, sampleLabels[j], { class: "name", ...layout, ...getLabelStyle(j) });
      });
      const end = start + indices.length * this.step;
      if (hasGroups && groupSpacing > 0) drawLine(svg, [start + 1, lineY, end - 1, lineY], COLOURS.foreground);
      if (this.hasGroupLabels && (start + end) / 2 - lastLabelX >= 11) {
        lastLabelX = (start + end) / 2;
        const layout = getAxisLabelLayout(lastLabelX, lineY + 5, this.areGroupsHorizontal);
        drawText(svg, groupLabels[group], { ...layout, "font-weight": "bold", "font-size": 11 });
      }
      start = end + groupSpacing * this.step;
    });
    if (this.hasGroupLabels || (this.hasSampleLabels && !hasGroups)) return;
    const text = formatCount(samples.length, "sample") + (hasGroups ? ` in ${formatCount(groupCount, "group")}` : "");
    drawText(svg, text, { x: (left + right) / 2, y: lineY + 15, ...CENTRED, fill: COLOURS.muted });
  }

  getBarWidth() {
    return this.step > 3 ? Math.min(0.75 * this.step, 48) : Math.max(this.step, 1);
  }
}

/** @type {(x: number, top: number, isHorizontal: boolean) => Attributes} */
function getAxisLabelLayout(x, top, isHorizontal) {
  if (isHorizontal) return { transform: `translate(${x} ${top + 10})`, ...CENTRED };
  return { transform: `translate(${x + 4} ${top}) rotate(-90)`, ...RIGHT_ALIGNED };
}

/** @type {(figure: HTMLElement) => void} */
function plotOutliersPerSample(figure) {
  const [maxHigh, maxLow] = [0, 1].map((kind) => findMax(samples.map(({ callCounts }) => callCounts[kind])));
  const sampleAxis = new SampleAxis(figure.clientWidth);
  const axis = { ...makeLinearAxis(-maxLow, maxHigh), isMirrored: true };
  const options = { axis, label: "low and high outliers", top: 30, bottomMargin: sampleAxis.bottomMargin, height: 300 };
  const frame = createPlot(figure, "High and low outliers in each sample", options);
  addLegend(frame, 14, { high: "too high", low: "too low", band: suspectIndices.length > 0 && "suspect sample" });
  sampleAxis.draw(frame);
  const [width, zeroY] = [sampleAxis.getBarWidth(), frame.scaleY(0)];
  const points = samples.map(({ callCounts: [high, low] }, j) => {
    const [x, y] = [sampleAxis.positions[j], frame.scaleY(high)];
    drawRect(frame.svg, [x - width / 2, y, width, zeroY - y], COLOURS.high, { class: "high" });
    drawRect(frame.svg, [x - width / 2, zeroY, width, frame.scaleY(-low) - zeroY], COLOURS.low, { class: "low" });
    const text = `${describeSample(j)}: ${formatNumber(high)} high, ${formatNumber(low)} low`;
    return { x, y, text, link: makeSampleLink(j) };
  });
  addPointCursor(frame, sortByX(points), COLUMN_Y_WEIGHT);
}

/** @type {(figure: HTMLElement, selected: number) => void} */
function plotLibrarySizes(figure, selected) {
  const sampleAxis = new SampleAxis(figure.clientWidth);
  const options = {
    axis: makeLinearAxis(0, findMax(librarySizes)),
    label: "reads",
    bottomMargin: sampleAxis.bottomMargin,
  };
  const frame = createPlot(figure, "The reads of each sample", options);
  sampleAxis.draw(frame);
  const width = sampleAxis.getBarWidth();
  const points = librarySizes.map((size, j) => {
    const [x, y] = [sampleAxis.positions[j], frame.scaleY(size)];
    drawRect(frame.svg, [x - width / 2, y, width, frame.bottom - y], j === selected ? COLOURS.high : COLOURS.neutral);
    return { x, y, text: `${describeSample(j)}: ${formatCount(size, "read")}`, link: makeSampleLink(j) };
  });
  drawMark(frame.svg, "suspect", points[selected].x, points[selected].y);
  addSampleLabels(frame, points, [selected]);
  addPointCursor(frame, sortByX(points), COLUMN_Y_WEIGHT);
}

/** @type {(figure: HTMLElement) => void} */
function plotOutliersAgainstSize(figure) {
  const axis = makeLinearAxis(0, findMax(callTotals));
  const frame = createPlot(figure, "Outliers in each sample against its library size", { axis, label: "outliers" });
  const scaleX = addHorizontalAxis(frame, makeLinearAxis(0, findMax(librarySizes)), "library size (reads)");
  const points = librarySizes.map((size, j) => {
    const text = `${describeSample(j)}: ${formatCount(callTotals[j], "outlier")}, ${formatCount(size, "read")}`;
    return { x: scaleX(size), y: frame.scaleY(callTotals[j]), text, link: makeSampleLink(j) };
  });
  for (const { x, y } of points) drawMark(frame.svg, "point", x, y, samples.length > 200 ? 2 : 3.5);
  for (const j of suspectIndices) drawMark(frame.svg, "suspect", points[j].x, points[j].y);
  addSampleLabels(frame, points, suspectIndices);
  addPointCursor(frame, sortByX(points));
}
