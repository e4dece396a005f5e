// Builds the table columns that several views share.

/** @type {<Row>(title: string, getValue: (row: Row) => number, overrides?: Partial<Column<Row>>) => Column<Row>} */
function makeNumberColumn(title, getValue, overrides) {
  return { title, getValue, isNumber: true, isDescending: true, ...overrides };
}

/** @type {<Row>(getLog2Fold: (row: Row) => number) => Column<Row>} */
const makeFoldColumn = (getLog2Fold) =>
  makeNumberColumn("log2 fold", getLog2Fold, {
    getText: (row) => formatSigned(getLog2Fold(row)),
    getExportText: (row) => getLog2Fold(row).toFixed(2),
  });

/** @type {(getLink?: (row: {feature: number}) => string) => Column<{feature: number}>[]} */
function makeGeneColumns(getLink) {
  /** @type {Column<{feature: number}>[]} */
  const columns = [
    { title: "Gene", getValue: (row) => getGeneName(row.feature), getLink },
    { title: "Id", getValue: (row) => report.ids[row.feature], getClassName: () => "muted" },
  ];
  return columns.slice(0, report.names.length > 0 ? 2 : 1);
}

/** @type {Column<SampleRow>} */
const sampleColumn = {
  title: "Sample",
  getValue: (row) => samples[row.sample].name,
  getText: (row) => sampleLabels[row.sample],
  getLink: (row) => makeSampleLink(row.sample),
};

/** @type {Column<SampleRow>[]} */
const groupColumns = hasGroups ? [{ title: "Group", getValue: (row) => getGroupName(row.sample) }] : [];

/** @type {Column<SampleRow>} */
const verdictColumn = {
  title: "Verdict",
  getValue: (row) => samples[row.sample].verdict,
  getClassName: (row) => (isSuspect(row.sample) ? "suspect" : ""),
};

/** @type {Column<{count: number, expected: number}>[]} */
const countColumns = [
  makeNumberColumn("Count", (row) => row.count),
  makeNumberColumn("Expected", (row) => row.expected),
];

/** @type {(title: string, key: "negLog10P" | "negLog10Q") => Column<Call>} */
function makeProbabilityColumn(title, key) {
  const getText = (/** @type {Call} */ call) => formatProbability(call[key]);
  return { title, getValue: (call) => -call[key], getText, getExportText: getText, isNumber: true };
}

/** These columns follow the gene and sample columns in a table of calls. @type {Column<Call>[]} */
const callColumns = [
  {
    title: "Direction",
    getValue: (call) => call.kind,
    getClassName: (call) => (call.kind === "high" || call.kind === "low" ? call.kind : "muted"),
  },
  ...countColumns,
  makeFoldColumn((call) => call.log2Fold),
  makeProbabilityColumn(isClassic ? "Probability" : "p-value", "negLog10P"),
  ...(isClassic ? [] : [makeProbabilityColumn("q-value", "negLog10Q")]),
];
