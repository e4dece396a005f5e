// Exports tables in formats from which a spreadsheet reads user-supplied names as text.

/** @type {(name: string, content: BlobPart[], type: string) => void} */
function downloadFile(name, content, type) {
  const href = URL.createObjectURL(new Blob(content, { type }));
  makeElement("a", { href, download: name.replace(/[^\p{L}\p{N}._-]+/gu, "_") }).click();
}

/** @type {(rows: Cell[][], separator: string) => string} */
function formatDelimited(rows, separator) {
  const formatField = (/** @type {Cell} */ cell) => {
    if (typeof cell !== "string") return cell.number || "NA";
    const text = /^[=@\t\r].|^[+-](?![\d.]*$)/s.test(cell) ? `'${cell}` : cell;
    return /[",;\t\n\r]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
  };
  return rows.map((row) => `${row.map(formatField).join(separator)}\n`).join("");
}

/** @type {(text: string) => string} */
const escapeXml = (text) =>
  text.replace(/[<>&]/g, (character) => `&#${character.charCodeAt(0)};`).replace(/[\p{Cc}\ufffe\uffff]/gu, " ");

/** @type {(textByMimeType: Record<string, string>) => boolean} */
function copyToClipboard(textByMimeType) {
  const onCopy = (/** @type {ClipboardEvent} */ event) => {
    for (const [type, text] of Object.entries(textByMimeType)) event.clipboardData?.setData(type, text);
    event.preventDefault();
  };
  document.addEventListener("copy", onCopy);
  // Unlike navigator.clipboard, execCommand also works on a page that is served over plain HTTP, as on a cluster.
  const isCopied = document.execCommand("copy");
  document.removeEventListener("copy", onCopy);
  return isCopied;
}

/** Spreadsheets paste the HTML, where `style` and `sdnum` set the Text format. @type {(rows: Cell[][]) => boolean} */
function copyTable(rows) {
  const formatCell = (/** @type {Cell} */ cell) =>
    typeof cell === "string"
      ? `<td style='mso-number-format:"\\@"' sdnum="1033;0;@">${escapeXml(/^=/.test(cell) ? `'${cell}` : cell)}</td>`
      : `<td>${cell.number}</td>`;
  const body = rows.map((row) => `<tr>${row.map(formatCell).join("")}</tr>`).join("");
  const html = `<meta charset="utf-8"><table>${body}</table>`;
  return copyToClipboard({ "text/plain": formatDelimited(rows, "\t"), "text/html": html });
}

const CRC_TABLE = Int32Array.from({ length: 256 }, (_, byte) => {
  let remainder = byte;
  for (let bit = 0; bit < 8; ++bit) remainder = (remainder >>> 1) ^ (remainder & 1 ? 0xedb88320 : 0);
  return remainder;
});

/** Builds an uncompressed zip archive, for which browsers have no API. @type {(files: string[][]) => BlobPart[]} */
function buildZip(files) {
  const packUint16 = (/** @type {number[]} */ ...values) => Uint16Array.from(values);
  const splitUint32 = (/** @type {number[]} */ ...values) => values.flatMap((value) => [value & 0xffff, value >>> 16]);
  /** @type {BlobPart[][]} */
  const [contents, directory] = [[], []];
  let [offset, directorySize] = [0, 0];
  for (const [name, text] of files) {
    const bytes = new TextEncoder().encode(text);
    const crc = ~bytes.reduce((sum, byte) => CRC_TABLE[(sum ^ byte) & 0xff] ^ (sum >>> 8), -1);
    const header = [20, 0, 0, 0, 0x21, ...splitUint32(crc, bytes.length, bytes.length), name.length, 0];
    contents.push(packUint16(0x4b50, 0x0403, ...header), name, bytes);
    directory.push(packUint16(0x4b50, 0x0201, 20, ...header, 0, 0, 0, 0, 0, ...splitUint32(offset)), name);
    offset += 30 + name.length + bytes.length;
    directorySize += 46 + name.length;
  }
  const endRecord = packUint16(
    0x4b50,
    0x0605,
    0,
    0,
    files.length,
    files.length,
    ...splitUint32(directorySize, offset),
    0,
  );
  return [...contents, ...directory, endRecord];
}

/** @type {(rows: Cell[][]) => BlobPart[]} */
function buildWorkbook(rows) {
  const formatCell = (/** @type {Cell} */ cell) => {
    if (typeof cell !== "string") return cell.number ? `<c><v>${Number(cell.number)}</v></c>` : "<c/>";
    const text = escapeXml(cell).replace(/_(?=x\w{4}_)/g, "_x005F_");
    return `<c s="1" t="inlineStr"><is><t xml:space="preserve">${text}</t></is></c>`;
  };
  const body = rows.map((row) => `<row>${row.map(formatCell).join("")}</row>`).join("");
  const worksheet = `<worksheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"><sheetData>${body}</sheetData></worksheet>`;
  return buildZip([...report.workbook, ["xl/worksheets/sheet1.xml", worksheet]]);
}
