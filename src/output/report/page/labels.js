// Derives short labels from long names, which are usually file paths that differ in a few tokens.

const MAX_LABEL_LENGTH = 22;

/** Replaces the middle of a long `name` with an ellipsis. @type {(name: string, maxLength: number) => string} */
function truncateMiddle(name, maxLength) {
  const characters = [...name];
  if (characters.length <= maxLength) return name;
  const prefixLength = Math.floor((maxLength - 1) / 2);
  const suffix = characters.slice(characters.length - (maxLength - 1 - prefixLength));
  return `${characters.slice(0, prefixLength).join("")}\u2026${suffix.join("")}`;
}

/** Returns a unique label for each of `names`. @type {(names: string[]) => string[]} */
function makeLabels(names) {
  const areShort = (/** @type {string[]} */ labels) =>
    labels.every((label) => label && label.length <= MAX_LABEL_LENGTH);
  const areUnique = (/** @type {string[]} */ labels) => new Set(labels).size === labels.length;
  if (areShort(names)) return names;

  // Each token includes its trailing delimiter.
  const tokenLists = names.map((name) => name.split(/(?<=[/\\._ -])/));
  const stripDelimiter = (/** @type {string} */ token) => token.replace(/[/\\._ -]+$/, "");
  const isShared = (/** @type {number} */ index) =>
    tokenLists.every((tokens) => tokens.length > 1 && tokens.at(index) === tokenLists[0].at(index));
  while (isShared(-1)) for (const tokens of tokenLists) tokens.pop();
  const baseNames = tokenLists.map((tokens) => stripDelimiter(tokens.join("").replace(/.*[/\\](?=.)/, "")));
  while (isShared(0)) for (const tokens of tokenLists) tokens.shift();
  const strippedLists = tokenLists.map((tokens) => tokens.map(stripDelimiter));
  const sharedTokens = strippedLists.reduce((shared, tokens) => shared.filter((token) => tokens.includes(token)));
  const isDistinctive = (/** @type {string} */ token) => !sharedTokens.includes(stripDelimiter(token));
  const distinctiveParts = tokenLists.map((tokens) => stripDelimiter(tokens.filter(isDistinctive).join("")));
  const candidates = [baseNames, tokenLists.map((tokens) => stripDelimiter(tokens.join(""))), distinctiveParts];
  const validLabels = candidates.find((labels) => areShort(labels) && areUnique(labels));
  if (validLabels) return validLabels;
  const truncated = distinctiveParts.map((label, j) => truncateMiddle(label || names[j], MAX_LABEL_LENGTH));
  if (areUnique(truncated)) return truncated;
  return truncated.map((label, j) => `${truncateMiddle(label, MAX_LABEL_LENGTH - 6)} #${j + 1}`);
}
