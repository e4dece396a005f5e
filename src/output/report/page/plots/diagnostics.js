// The goodness-of-fit plots of the moderated method.

/** @type {(figure: HTMLElement, quantiles: Diagnostics["quantiles"]) => void} */
function plotQuantiles(figure, quantiles) {
  const maxExpected = findMax([1, ...quantiles.map(([expected]) => expected)]);
  const maxY = 20;
  const axis = makeLinearAxis(0, clamp(findMax(quantiles.map(([, observed]) => observed)), maxExpected, maxY));
  const frame = createPlot(figure, "Observed against expected p-values", { axis, label: "observed \u2212log10 p" });
  const scaleX = addHorizontalAxis(frame, makeLinearAxis(0, maxExpected), "expected \u2212log10 p");
  const { svg, scaleY } = frame;
  drawLine(svg, [scaleX(0), scaleY(0), scaleX(maxExpected), scaleY(maxExpected)], COLOURS.low, { "stroke-width": 2 });
  for (const [expected, observed] of quantiles)
    drawMark(svg, observed > maxY ? "high" : "point", scaleX(expected), scaleY(Math.min(observed, maxY)), 2.2);
}

/** @type {(figure: HTMLElement, estimates: Diagnostics["dispersions"]) => void} */
function plotDispersions(figure, estimates) {
  const [minMean, minDispersion] = [0.1, 0.001];
  const points = estimates
    .map(([mean, ...values]) => [Math.max(mean, minMean), ...values.map((value) => Math.max(value, minDispersion))])
    .sort((a, b) => a[0] - b[0]);
  const dispersions = points.flatMap((point) => point.slice(1));
  const options = {
    axis: makeLogAxis(findMin([0.1, ...dispersions]), findMax([1, ...dispersions])),
    label: "dispersion",
  };
  const frame = createPlot(figure, "Each feature's dispersion against its mean, with the prior", options);
  const meanAxis = makeLogAxis(points[0]?.[0] ?? 1, findMax([10, ...points.map(([mean]) => mean)]));
  const scaleX = addHorizontalAxis(frame, meanAxis, "mean count");
  for (const [mean, dispersion] of points) drawMark(frame.svg, "point", scaleX(mean), frame.scaleY(dispersion), 1.3);
  // The prior is a function of the log counts, not of the mean count, so a moving geometric mean smooths it.
  const vertices = [];
  for (let i = 0; i < points.length; i += Math.ceil(points.length / 80)) {
    const neighbours = points.filter(([mean]) => Math.abs(Math.log(mean / points[i][0])) < 0.5);
    const prior = Math.exp(sumValues(neighbours.map((point) => Math.log(point[2]))) / neighbours.length);
    vertices.push(`${scaleX(points[i][0])},${frame.scaleY(prior)}`);
  }
  const style = { fill: "none", stroke: COLOURS.high, "stroke-width": 2.5 };
  drawElement(frame.svg, "polyline", { class: "prior", points: vertices.join(" "), ...style });
}
