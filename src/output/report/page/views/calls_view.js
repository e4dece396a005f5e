// The table of calls, with its filters and the plot of the selected gene.

/** @type {{text: string, isMatch: (call: Call) => boolean}[]} */
const STRENGTH_FILTERS = [
  { text: "any", isMatch: () => true },
  ...[2, 4, 10].map((foldChange) => ({
    text: `${foldChange}-fold or more`,
    isMatch: (/** @type {Call} */ call) => Math.abs(call.log2Fold) >= Math.log2(foldChange),
  })),
  ...(isClassic ? [10, 20, 50] : [2, 4, 10]).map((exponent) => ({
    text: `${isClassic ? "probability" : "q-value"} below 1e-${exponent}`,
    isMatch: (/** @type {Call} */ call) => (isClassic ? call.negLog10P : call.negLog10Q) > exponent,
  })),
];

/** Matches ids and names exactly, or as substrings if there is no exact match. @type {(query: string) => number[]} */
function findFeatures(query) {
  const key = query.toLowerCase();
  const selectFeatures = (/** @type {(name: string) => boolean} */ isMatch) =>
    [...report.ids.keys()].filter((i) => isMatch(report.ids[i].toLowerCase()) || isMatch(getGeneName(i).toLowerCase()));
  const exactMatches = selectFeatures((name) => name === key);
  return exactMatches.length > 0 ? exactMatches : selectFeatures((name) => name.includes(key));
}

// Returns a note on the calls that the page omits for the included samples, or "" if it omits none.
/** @type {(isIncluded: (j: number) => boolean) => string} */
function describeTruncation(isIncluded) {
  const totalCount = sumValues(callTotals.filter((_, j) => isIncluded(j)));
  const listedCount = calls.filter((call) => isIncluded(call.sample)).length;
  if (listedCount === totalCount) return "";
  return `To stay small, this page holds ${formatNumber(listedCount)} of these ${formatCount(totalCount, "call")}: the strongest of each gene and of each sample. Filters and downloads cover only those; --format outliers lists them all.`;
}

class CallsView {
  constructor() {
    const onSelect = (/** @type {Call} */ call) => {
      route.set({ plot: call.feature, mark: call.sample + 1 });
      this.renderPlot(call.feature, call.sample);
    };
    const columns = [...makeGeneColumns(), sampleColumn, ...groupColumns, ...callColumns];
    /** @type {Table<Call>} */
    this.callTable = new Table("call-table", columns, { noun: "call", pageSize: 15, fileName: "calls", onSelect });
    /** @type {Column<PlottedCount>[]} */
    const valueColumns = [sampleColumn, ...countColumns, { title: "Call", getValue: (row) => row.kind }];
    this.valueTable = new Table("value-table", valueColumns, { noun: "sample" });

    const applyFilters = () => {
      route.set({ plot: "", mark: "", "call-table-page": "" });
      this.renderCalls();
    };
    /** @type {Record<string, [string | number, string][]>} */
    const filterOptions = {
      sample: sampleLabels.map((label, j) => [j + 1, `${label} (${formatNumber(callTotals[j])})`]),
      group: groupLabels.map((label, group) => [group + 1, label]),
      direction: CALL_KINDS.slice(0, hasLibraryEffects ? 3 : 2).map((kind) => [kind, kind]),
      strength: STRENGTH_FILTERS.slice(1).map(({ text }, i) => [i + 1, text]),
    };
    this.restoreCallbacks = [
      route.bindControl(getElementAs("gene-search", HTMLInputElement), "gene", applyFilters),
      ...Object.entries(filterOptions).map(([name, options]) =>
        route.bindControl(fillSelect(`${name}-filter`, [["", "any"], ...options]), name, applyFilters),
      ),
      route.bindControl(getElementAs("linear-scale", HTMLInputElement), "linear", () => this.renderCalls()),
      route.bindControl(getElementAs("adjust-for-size", HTMLInputElement), "adjust", () => this.renderCalls()),
    ];
    getElement("group-control").hidden = !hasGroups;
    getElement("library-note").hidden = !hasLibraryEffects;
    getElement("clear-filters").onclick = () => {
      route.set({ gene: "", sample: "", group: "", direction: "", strength: "" });
      for (const restoreControl of this.restoreCallbacks) restoreControl();
      applyFilters();
    };
  }

  render() {
    for (const restoreControl of this.restoreCallbacks) restoreControl();
    this.renderCalls();
  }

  renderCalls() {
    const [query, direction, hasSelection] = [
      route.get("gene").trim(),
      route.get("direction"),
      route.get("plot") !== "",
    ];
    const group = route.getIndex("group", report.groups.length + 1) - 1;
    let sample = route.getIndex("sample", samples.length + 1) - 1;
    let features = query ? new Set(findFeatures(query)) : undefined;
    // The search field also accepts the full name or label of a sample.
    const isQuery = (/** @type {string} */ text) => text.toLowerCase() === query.toLowerCase();
    const matchedSample = samples.findIndex(({ name }, j) => isQuery(name) || isQuery(sampleLabels[j]));
    if (query && matchedSample >= 0 && sample < 0 && !hasSelection) [sample, features] = [matchedSample, undefined];
    const isIncluded = (/** @type {number} */ j) =>
      (sample < 0 || j === sample) && (group < 0 || samples[j].group === group);
    const rows = calls
      .filter((call) => isIncluded(call.sample) && (!features || features.has(call.feature)))
      .filter((call) => !direction || call.kind === direction)
      .filter(STRENGTH_FILTERS[route.getIndex("strength", STRENGTH_FILTERS.length)].isMatch);
    setText("truncation-note", describeTruncation(isIncluded));

    const feature = route.getIndex("plot", report.ids.length);
    const selected = route.getIndex("mark", samples.length + 1) - 1;
    this.callTable.selectedRow = rows.find(
      (call) => !hasSelection || (call.feature === feature && call.sample === selected),
    );
    this.callTable.setRows(rows);
    getElement("empty-message").hidden = rows.length > 0;
    getElement("call-table").hidden = rows.length === 0;
    const noMatchText = `No call ${query ? `on this page matches \u201c${query}\u201d` : "passes these filters"}.`;
    setText("empty-message", hasCalls || query ? noMatchText : "No count is an outlier.");
    const defaultFeature = rows[0]?.feature ?? (features?.size === 1 ? [...features][0] : undefined);
    if (hasSelection && report.ids.length > 0) this.renderPlot(feature, selected);
    else this.renderPlot(defaultFeature, rows[0]?.sample ?? -1);
  }

  /** @param {number | undefined} feature @param {number} selected */
  renderPlot(feature, selected) {
    const figure = getElement("feature-plot");
    figure.replaceChildren();
    getElement("plot-section").hidden = feature === undefined;
    if (feature === undefined) return;
    const counts = getFeatureCounts(feature);
    getElement("plot-controls").hidden = getElement("plot-values").hidden = counts.length === 0;
    if (counts.length === 0) {
      figure.textContent =
        `This page has no plot of ${describeGene(feature)}. To stay small, it holds all the counts of only ${formatCount(report.outlierSamples.length, "tested gene")}, the strongest first. ` +
        "For a plot of this one, run iloo again with its id in the list of --features.";
      return;
    }
    const options = { isLog: route.get("linear") === "", isAdjusted: route.get("adjust") !== "", selected };
    plotFeature(figure, describeGene(feature), counts, options);
    getElement("save-plot").onclick = () => savePlot(figure, report.ids[feature]);
    this.valueTable.fileName = report.ids[feature];
    this.valueTable.setRows(counts);
  }
}
