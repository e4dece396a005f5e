// Parses the report data, and derives the values that several views share.

/** @type {ReportData} */
const report = JSON.parse(getElement("data").textContent ?? "");
const samples = report.samples;
const sampleIndices = [...samples.keys()];
const sampleLabels = makeLabels(samples.map(({ name }) => name));
const librarySizes = samples.map(({ librarySize }) => librarySize);
const groupLabels = makeLabels(report.groups);
const hasGroups = report.groups.length > 1;
const isClassic = report.method === "classic";

/** @type {Call["kind"][]} */
const CALL_KINDS = ["high", "low", "library size", "not called"];

/** @type {(count: number, expected: number) => number} */
const computeLog2Fold = (count, expected) => Math.log2((count + 0.5) / (expected + 0.5));

/** @type {(packed: PackedCalls) => Call[]} */
function unpackCalls(packed) {
  return Array.from({ length: packed.length / 7 }, (_, i) => {
    const fields = packed.slice(7 * i, 7 * i + 7).map((value) => value ?? NaN);
    const [feature, sample, kind, count, expected, negLog10P, negLog10Q] = fields;
    const log2Fold = computeLog2Fold(count, expected);
    return { feature, sample, kind: CALL_KINDS[kind], count, expected, log2Fold, negLog10P, negLog10Q };
  });
}

const calls = unpackCalls(report.calls);
/** The number of calls in each sample, including those that `calls` omits. */
const callTotals = samples.map(({ callCounts }) => sumValues(callCounts));
const hasCalls = sumValues(callTotals) > 0;
const hasLibraryEffects = samples.some(({ callCounts }) => callCounts[2] > 0);

/** @type {(sample: number) => boolean} */
const isSuspect = (sample) => samples[sample].verdict !== "ok";
const suspectIndices = sampleIndices.filter(isSuspect);

/** @type {(sample: number) => string} */
const getGroupName = (sample) => report.groups[samples[sample].group];

/** @type {(feature: number) => string} */
const getGeneName = (feature) => report.names[feature] || report.ids[feature];

/** @type {(feature: number) => string} */
const describeGene = (feature) =>
  getGeneName(feature) + (getGeneName(feature) === report.ids[feature] ? "" : ` (${report.ids[feature]})`);

/** @type {(sample: number) => string} */
const makeSampleLink = (sample) => `#sample?number=${sample + 1}`;

/** @type {(feature: number, sample: number) => string} */
const makeGeneLink = (feature, sample) =>
  `#calls?${new URLSearchParams({ gene: report.ids[feature], plot: String(feature), mark: String(sample + 1) })}`;

/** @type {(index: number) => string} */
function describeSample(index) {
  const { name, verdict } = samples[index];
  const details = [...(hasGroups ? [getGroupName(index)] : []), ...(isSuspect(index) ? [verdict] : [])];
  return details.length > 0 ? `${name} (${details.join(", ")})` : name;
}
