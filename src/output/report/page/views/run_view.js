// The methods paragraph, the command line and the goodness-of-fit plots.

function renderHistogram() {
  const { histogram, testedCount } = report;
  const overflowBin = 8;
  const bins = histogram.filter(([outlierCount]) => outlierCount < overflowBin);
  const overflowCount = testedCount - sumValues(bins.map(([, featureCount]) => featureCount));
  if (overflowCount > 0) bins.push([overflowBin, overflowCount]);
  for (const [outlierCount, featureCount] of bins) {
    const percent = (100 * featureCount) / testedCount;
    const cells = [
      outlierCount < overflowBin ? String(outlierCount) : `${overflowBin} or more`,
      formatNumber(featureCount),
      percent > 0 && percent < 0.01 ? "<0.01%" : `${percent.toFixed(2)}%`,
    ];
    const row = getElementAs("histogram", HTMLTableElement).tBodies[0].insertRow();
    row.append(...cells.map((text) => makeElement("td", { className: "number" }, text)));
  }
}

/** @type {() => View} */
function initRunView() {
  const { diagnostics, sheetColumns, methods, citation, command } = report;
  for (const [id, text] of Object.entries({ methods, citation, command })) setText(id, text);
  /** @type {[string, string][]} */
  const parameters = [["Version", report.version], ...report.parameters];
  const columnNames = sheetColumns.map(({ name }) => name);
  if (columnNames.length > 0) parameters.push(["Sheet's columns in this page", columnNames.join(", ")]);
  fillDescriptionList("parameters", parameters);
  getElement("copy-methods").onclick = () => {
    const isCopied = copyToClipboard({ "text/plain": `${methods}\n\n${citation.replaceAll("\n", " ")}\n` });
    setText("copy-status", isCopied ? "Copied." : "The browser refused to copy.");
  };
  renderHistogram();
  const hasDistribution = hasCalls && samples.length > 2;
  const { quantiles = [], dispersions = [], featureCount = report.testedCount } = diagnostics ?? {};
  getElement("outlier-distribution").hidden = !hasDistribution;
  getElement("diagnostics").hidden = quantiles.length === 0;
  getElement("dispersion-section").hidden = dispersions.length === 0;
  const note = "Ordinary counts lie on the line, and outliers above it; triangles are off the scale.";
  const subsetNote = ` It shows an even sample of ${formatNumber(featureCount)} genes.`;
  setText("quantiles-note", featureCount < report.testedCount ? note + subsetNote : note);
  return {
    render() {
      if (hasDistribution) plotOutliersAgainstSize(getElement("library-size-plot"));
      if (quantiles.length > 0) plotQuantiles(getElement("quantiles"), quantiles);
      if (dispersions.length > 0) plotDispersions(getElement("dispersions"), dispersions);
    },
  };
}
