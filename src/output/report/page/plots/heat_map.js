// The heat map of the pairwise correlations between samples.

/** @typedef {(row: number, column: number) => number} MatrixAccessor */

// Returns the data URL of an image with one pixel per matrix element, coloured over the range from `min` to `max`.
/** @type {(size: number, getValue: MatrixAccessor, min: number, max: number) => string} */
function renderMatrixImage(size, getValue, min, max) {
  const canvas = makeElement("canvas", { width: size, height: size });
  const image = new ImageData(size, size);
  const colours = Array.from({ length: 256 }, (_, i) => [...interpolateViridis(i / 255), 255]);
  const palette = new Uint32Array(Uint8Array.from(colours.flat()).buffer);
  const pixels = new Uint32Array(image.data.buffer);
  for (let row = 0; row < size; ++row) {
    for (let column = 0; column < size; ++column) {
      const fraction = (getValue(row, column) - min) / (max - min || 1);
      pixels[row * size + column] = palette[Math.round(255 * clamp(fraction, 0, 1))];
    }
  }
  canvas.getContext("2d")?.putImageData(image, 0, 0);
  return canvas.toDataURL();
}

// Shifts the ascending `targetYs` at least one line apart, between `top` and `bottom`. Returns [] if they do not fit.
/** @type {(targetYs: number[], top: number, bottom: number) => number[]} */
function separateLabels(targetYs, top, bottom) {
  const lineHeight = 10.5;
  if (targetYs.length * lineHeight > bottom - top) return [];
  let y = -Infinity;
  return targetYs.map(
    (target, i) => (y = clamp(target, y + lineHeight, bottom - lineHeight * (targetYs.length - 1 - i))),
  );
}

/** @type {(figure: HTMLElement, map: SampleMap, colourScale: ColourScale, isSortedByGroup: boolean) => void} */
function plotHeatMap(figure, { leafOrder, correlations }, colourScale, isSortedByGroup) {
  const size = leafOrder.length;
  const order = [...leafOrder.keys()];
  if (isSortedByGroup) order.sort((a, b) => samples[leafOrder[a]].group - samples[leafOrder[b]].group);
  const rowSamples = order.map((index) => leafOrder[index]);
  /** @type {MatrixAccessor} */
  const getCorrelation = (row, column) => {
    const [i, j] = [Math.max(order[row], order[column]), Math.min(order[row], order[column])];
    return i === j ? 1 : correlations[(i * (i - 1)) / 2 + j] / 1000;
  };
  // The colour range excludes shallow samples, whose low correlations would reduce the contrast among the others.
  const usableRows = [...rowSamples.keys()].filter((row) => samples[rowSamples[row]].verdict !== "shallow");
  const sampledRows = usableRows.filter((_, i) => i % Math.ceil(usableRows.length / 150) === 0);
  const values = sampledRows.flatMap((row, i) => sampledRows.slice(0, i).map((column) => getCorrelation(row, column)));
  const [min, max] = [computeQuantile(values, 0.01), computeQuantile(values, 1)];

  const margin = 12;
  const computeWidth = (/** @type {number[]} */ labelled) =>
    Math.min(figure.clientWidth - margin - getMaxLabelWidth(labelled) - 18, 520, 64 * size);
  const hasAllLabels = computeWidth(rowSamples) / size >= 10.5;
  const labelled = rowSamples.filter((j) => hasAllLabels || isSuspect(j));
  const width = computeWidth(labelled);
  const cellSize = width / size;
  const svg = createSvg(figure, "Heat map of the correlations between samples", margin + width + 8);
  const href = renderMatrixImage(size, getCorrelation, min, max);
  const rendering = cellSize >= 1 ? "pixelated" : "auto";
  drawElement(svg, "image", { x: margin, y: margin, width, height: width, href, "image-rendering": rendering });

  const getCentre = (/** @type {number} */ index) => margin + (index + 0.5) * cellSize;
  rowSamples.forEach((j, row) => {
    const { fill } = colourScale.getStyle(colourScale.values[j]);
    drawRect(svg, [0, margin + row * cellSize, margin - 3, cellSize], fill, { "shape-rendering": "crispEdges" });
    drawRect(svg, [margin + row * cellSize, 0, cellSize, margin - 3], fill, { "shape-rendering": "crispEdges" });
    for (let column = 0; column < size && cellSize >= 40; ++column) {
      const correlation = getCorrelation(row, column);
      const style = { ...CENTRED, "font-size": 11, fill: correlation > (min + max) / 2 ? "#000" : "#fff" };
      drawText(svg, correlation.toFixed(3), { x: getCentre(column), y: getCentre(row) + 4, ...style });
    }
  });
  const rowYs = labelled.map((j) => getCentre(rowSamples.indexOf(j)));
  const labelYs = separateLabels(rowYs, margin, margin + width);
  labelled.forEach((j, i) => {
    const [right, y, hasLabel] = [margin + width + 1, labelYs[i] ?? rowYs[i], labelYs.length > 0];
    const leaderPath = `M${right} ${rowYs[i]}h3L${right + (hasLabel ? 13 : 6)} ${y}`;
    if (!hasAllLabels) drawElement(svg, "path", { d: leaderPath, fill: "none", stroke: COLOURS.high });
    const x = right + (hasAllLabels ? 6 : 15);
    if (hasLabel) drawText(svg, sampleLabels[j], { class: "label", x, y: y + 4, ...getLabelStyle(j) });
  });
  const caption = `The bars show ${colourScale.name}, as on the map.`;
  figure.append(makeElement("p", { className: "legend" }, makeColourBar(min.toFixed(3), max.toFixed(3)), caption));

  let [row, column] = [0, 0];
  const selectCell = (/** @type {number} */ newRow, /** @type {number} */ newColumn) => {
    [row, column] = [clamp(newRow, 0, size - 1), clamp(newColumn, 0, size - 1)];
    const names = `${describeSample(rowSamples[row])} and ${describeSample(rowSamples[column])}`;
    const text = `${names}: ${getCorrelation(row, column).toFixed(3)}`;
    return { x: getCentre(column), y: getCentre(row), text, link: makeSampleLink(rowSamples[row]) };
  };
  addCursor(
    { figure, svg },
    (x, y) => selectCell(Math.floor((y - margin) / cellSize), Math.floor((x - margin) / cellSize)),
    (dx, dy) => selectCell(row + dy, column + dx),
  );
}
