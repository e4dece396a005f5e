// The scatter plot of the samples on two principal components.

/**
 * @param {HTMLElement} figure
 * @param {SampleMap} map
 * @param {{colourScale: ColourScale, xComponent?: number, yComponent?: number, selected?: number}} options If
 *   `selected` is given, that sample and its neighbours are labelled instead of the suspect samples.
 */
function plotSampleMap(figure, map, { colourScale, xComponent = 0, yComponent = 1, selected }) {
  const formatAxisLabel = (/** @type {number} */ component) =>
    `PC${component + 1} (${Math.round(100 * map.varianceFractions[component])}% of the variance)`;
  const [xScores, yScores] = [map.components[xComponent], map.components[yComponent]];
  const hasSelection = selected !== undefined;
  const frame = createPlot(figure, `The samples on their principal components, coloured by ${colourScale.name}`, {
    axis: makePaddedAxis(yScores),
    label: formatAxisLabel(yComponent),
    height: Math.min(0.72 * figure.clientWidth, hasSelection ? 300 : 400),
  });
  const scaleX = addHorizontalAxis(frame, makePaddedAxis(xScores), formatAxisLabel(xComponent));
  const radius = samples.length > 300 ? 2.8 : samples.length > 60 ? 4 : 5.5;
  const points = sampleIndices.map((j) => {
    const suffix = ["group", "verdict"].includes(colourScale.name) ? "" : `: ${colourScale.describeValue(j)}`;
    const text = describeSample(j) + suffix;
    return { x: scaleX(xScores[j]), y: frame.scaleY(yScores[j]), text, link: makeSampleLink(j) };
  });
  const highlighted = hasSelection ? [selected] : suspectIndices;
  for (const j of [...sampleIndices.filter((index) => !highlighted.includes(index)), ...highlighted])
    colourScale.drawValue(frame.svg, colourScale.values[j], points[j].x, points[j].y, radius).classList.add("sample");
  for (const j of highlighted) drawMark(frame.svg, "ring", points[j].x, points[j].y, radius + 2.5);
  const defaultLabelled = samples.length <= 12 ? sampleIndices : [];
  const labelled = hasSelection ? map.neighbours[selected].slice(0, 3).map(([j]) => j) : defaultLabelled;
  addSampleLabels(frame, points, [...new Set([...highlighted, ...labelled])]);

  const legend = makeElement("p", { className: "legend" }, ...colourScale.makeLegend());
  const swatch = makeSwatch();
  drawMark(swatch, "ring", 7, 7, 4).removeAttribute("class");
  if (highlighted.length > 0) legend.append(makeElement("span", {}, swatch, hasSelection ? "this sample" : "suspect"));
  figure.append(legend);
  addPointCursor(frame, sortByX(points));
}
