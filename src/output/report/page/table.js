// A sortable, paginated table that exports all its rows.

const COLLATOR = new Intl.Collator("en", { numeric: true });

/** @template Row */
class Table {
  /** @type {Row[]} */
  unsortedRows = [];
  /** @type {Row[]} */
  rows = [];
  /** @type {Row | undefined} */
  selectedRow;
  maxPrintedRows = 2000;
  body = makeElement("tbody", { onkeydown: (event) => this.handleKey(event) });
  rangeOutput = makeElement("output", { className: "range" });
  messageOutput = makeElement("output", { className: "muted" });
  previousButton = makeButton("Previous", () => this.showPage(this.getPageIndex() - 1));
  nextButton = makeButton("Next", () => this.showPage(this.getPageIndex() + 1));

  /**
   * @param {string} id The id of the container element.
   * @param {Column<Row>[]} columns
   * @param {TableOptions<Row>} options
   */
  constructor(id, columns, { noun, pageSize = 20, fileName = id, parameterPrefix = id, onSelect }) {
    this.columns = columns;
    this.noun = noun;
    this.pageSize = pageSize;
    this.fileName = fileName;
    this.orderParameter = `${parameterPrefix}-order`;
    this.pageParameter = `${parameterPrefix}-page`;
    this.onSelect = onSelect;
    this.headers = columns.map(({ title, isNumber, tooltip = "" }, index) => {
      const button = makeButton(title, () => this.sortByColumn(index));
      return makeElement("th", { scope: "col", className: isNumber ? "number" : "", title: tooltip }, button);
    });
    const head = makeElement("thead", {}, makeElement("tr", {}, ...this.headers));
    this.element = makeElement("table", {}, head, this.body);
    const exports = makeElement("span", { className: "exports" }, this.messageOutput, ...this.makeExportButtons());
    const pagerControls = [this.rangeOutput, this.previousButton, this.nextButton, exports];
    getElement(id).replaceChildren(
      makeElement("div", { className: "scroll-container" }, this.element),
      makeElement("div", { className: "controls pager" }, ...pagerControls),
    );
  }

  makeExportButtons() {
    const copyRows = () => {
      const successMessage = `Copied ${formatCount(this.rows.length, "row")}.`;
      this.messageOutput.value = copyTable(this.getCells()) ? successMessage : "The browser refused to copy.";
    };
    const saveCsv = () =>
      downloadFile(`${this.fileName}.csv`, ["\ufeff", formatDelimited(this.getCells(), ",")], "text/csv");
    const saveWorkbook = () =>
      downloadFile(`${this.fileName}.xlsx`, buildWorkbook(this.getCells()), "application/octet-stream");
    return [makeButton("Copy", copyRows), makeButton("CSV", saveCsv), makeButton("Excel", saveWorkbook)];
  }

  /** Returns the 1-based index of the sort column, negated for descending order, or 0 if the table is unsorted. */
  getSortOrder() {
    const order = Number(route.get(this.orderParameter));
    return Number.isInteger(order) && Math.abs(order) <= this.columns.length ? order : 0;
  }

  getPageIndex() {
    return route.getIndex(this.pageParameter, this.rows.length / this.pageSize);
  }

  /** @param {Row[]} rows */
  setRows(rows) {
    const order = this.getSortOrder();
    const column = this.columns[Math.abs(order) - 1];
    this.unsortedRows = this.rows = rows;
    if (column) {
      const keys = rows.map((row) => column.getValue(row));
      const isMissing = (/** @type {number} */ i) => Number(Number.isNaN(keys[i]));
      /** @type {(a: number, b: number) => number} */
      const compareKeys = column.isNumber
        ? (a, b) => Number(keys[a]) - Number(keys[b])
        : (a, b) => COLLATOR.compare(String(keys[a]), String(keys[b]));
      this.rows = [...rows.keys()]
        .sort((a, b) => isMissing(a) - isMissing(b) || Math.sign(order) * compareKeys(a, b))
        .map((i) => rows[i]);
    }
    for (const header of this.headers) header.removeAttribute("aria-sort");
    this.headers[Math.abs(order) - 1]?.setAttribute("aria-sort", order < 0 ? "descending" : "ascending");
    this.renderPage();
  }

  /** @param {number} index */
  sortByColumn(index) {
    const order = (index + 1) * (this.columns[index].isDescending ? -1 : 1);
    route.set({ [this.orderParameter]: this.getSortOrder() === order ? -order : order, [this.pageParameter]: "" });
    this.setRows(this.unsortedRows);
  }

  /** @param {number} pageIndex */
  showPage(pageIndex) {
    if (pageIndex < 0 || pageIndex * this.pageSize >= this.rows.length) return;
    route.set({ [this.pageParameter]: pageIndex || "" });
    this.renderPage();
  }

  renderPage() {
    const start = isPrinting() ? 0 : this.getPageIndex() * this.pageSize;
    const end = Math.min(start + (isPrinting() ? this.maxPrintedRows : this.pageSize), this.rows.length);
    this.body.replaceChildren(...this.rows.slice(start, end).map((row) => this.makeRow(row)));
    // Only one row is in the tab order.
    (this.body.querySelector("[aria-current]") ?? this.body.rows[0])?.setAttribute("tabindex", "0");
    const isSinglePage = end - start === this.rows.length;
    const range = isSinglePage ? "" : `${formatNumber(start + 1)}\u2013${formatNumber(end)} of `;
    this.rangeOutput.value = range + formatCount(this.rows.length, this.noun);
    this.messageOutput.value = "";
    this.previousButton.hidden = this.nextButton.hidden = isSinglePage;
    this.previousButton.setAttribute("aria-disabled", String(start === 0));
    this.nextButton.setAttribute("aria-disabled", String(end === this.rows.length));
  }

  /** @param {Row} row */
  makeRow(row) {
    const cells = this.columns.map((column) => {
      const value = column.getValue(row);
      const text = column.getText?.(row) ?? (typeof value === "number" ? formatNumber(value) : value);
      const className = `${column.isNumber ? "number" : ""} ${column.getClassName?.(row) ?? ""}`.trim();
      const content = column.getLink ? makeElement("a", { href: column.getLink(row), tabIndex: -1 }, text) : text;
      return makeElement("td", { className, title: typeof value === "string" ? value : "" }, content);
    });
    const element = makeElement("tr", { tabIndex: -1 }, ...cells);
    if (row === this.selectedRow) element.setAttribute("aria-current", "true");
    element.addEventListener("click", (event) => {
      if (event.target instanceof HTMLAnchorElement) return;
      if (this.onSelect) this.focusRow(this.rows.indexOf(row));
      else element.querySelector("a")?.click();
    });
    return element;
  }

  /** @param {number} index An index into `this.rows`. */
  focusRow(index) {
    if (this.onSelect) this.onSelect((this.selectedRow = this.rows[index]));
    this.showPage(Math.floor(index / this.pageSize));
    for (const row of this.body.rows) row.tabIndex = row.sectionRowIndex === index % this.pageSize ? 0 : -1;
    this.body.rows[index % this.pageSize].focus();
  }

  /** @param {KeyboardEvent} event */
  handleKey(event) {
    const [row, pageSize] = [event.target, this.pageSize];
    if (!(row instanceof HTMLTableRowElement)) return;
    if (event.key === "Enter") row.querySelector("a")?.click();
    /** @type {Record<string, number | undefined>} */
    const steps = { ArrowDown: 1, ArrowUp: -1, PageDown: pageSize, PageUp: -pageSize, Home: -Infinity, End: Infinity };
    const step = steps[event.key];
    if (step === undefined) return;
    event.preventDefault();
    this.focusRow(clamp(this.getPageIndex() * pageSize + row.sectionRowIndex + step, 0, this.rows.length - 1));
  }

  /** @returns {Cell[][]} */
  getCells() {
    const getRowCells = (/** @type {Row} */ row) =>
      this.columns.map((column) => {
        const value = column.getValue(row);
        if (typeof value === "string") return value;
        return { number: Number.isNaN(value) ? "" : (column.getExportText?.(row) ?? String(value)) };
      });
    return [this.columns.map(({ title }) => title), ...this.rows.map(getRowCells)];
  }
}
