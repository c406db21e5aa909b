// A table that sorts by any column, shows a page of rows at a time, and has one chosen row.

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title In lower case, it is also the column's name in a sort order.
 * @property {boolean} isNumber
 * @property {(row: Row) => number | string | null} value What it sorts by.
 * @property {(row: Row) => (Node | string)[]} cell
 */

/**
 * @template Row
 * @param {string} title
 * @param {(row: Row) => number | null} value
 * @param {(value: number) => string} format
 * @returns {Column<Row>}
 */
function numberColumn(title, value, format = formatCount) {
  /** @param {Row} row */
  const cell = (row) => {
    const number = value(row);
    return number === null ? [] : [format(number)];
  };
  return { title, isNumber: true, value, cell };
}

/**
 * @template Row
 * @param {string} title
 * @param {(row: Row) => string} value
 * @param {Column<Row>["cell"]} cell
 * @returns {Column<Row>}
 */
function textColumn(title, value, cell = (row) => [isolated(value(row))]) {
  return { title, isNumber: false, value, cell };
}

/** @template Row */
class Table {
  static ROWS_ON_A_PAGE = 100;
  static ROWS_FOR_PAGE_KEYS = 10;

  /**
   * @param {string} id Of a table inside a `.scroller`, which has a `nav` beside it.
   * @param {Column<Row>[]} columns The first is sorted by, until another is asked for.
   * @param {(row: Row, gesture: Gesture) => void} onChoose
   * @param {(order: string) => void} [onSort] If given, it decides when the order changes.
   */
  constructor(id, columns, onChoose, onSort = (order) => this.show(this.unsorted, order)) {
    this.table = findIn(document, `#${id}`, HTMLTableElement);
    this.scroller = findIn(document, `.scroller:has(#${id})`, HTMLElement);
    this.nav = findIn(document, `.scroller:has(#${id}) ~ nav`, HTMLElement);
    this.count = findIn(this.nav, "span", HTMLElement);
    this.previous = findIn(this.nav, ".previous", HTMLButtonElement);
    this.next = findIn(this.nav, ".next", HTMLButtonElement);
    this.columns = columns;
    this.onChoose = onChoose;
    /** @type {Row[]} */
    this.unsorted = [];
    /** @type {Row[]} */
    this.rows = [];
    /** @type {Row | undefined} */
    this.chosen = undefined;
    /** A column's name, after a minus sign if descending. It is empty for the default. */
    this.order = "";
    /** The index in `rows` of the first on this page. */
    this.first = 0;

    this.headers = columns.map((column) => this.makeHeader(column, onSort));
    this.table.createTHead().append(element("tr", "", ...this.headers));
    this.body = this.table.createTBody();
    this.table.onkeydown = (event) => this.handleKey(event);
    this.previous.onclick = () => this.turnPage(-1, this.previous, this.next);
    this.next.onclick = () => this.turnPage(1, this.next, this.previous);
  }

  /**
   * @param {Column<Row>} column
   * @param {(order: string) => void} onSort
   */
  makeHeader(column, onSort) {
    const button = element("button", "", column.title);
    const header = element("th", column.isNumber ? "number" : "", button);
    header.scope = "col";
    header.onclick = () => {
      const name = column.title.toLowerCase();
      if (header.ariaSort === "ascending") onSort(`-${name}`);
      else onSort(column === this.columns[0] ? "" : name);
    };
    return header;
  }

  /**
   * Lists `rows` from the top. An order that names no column is taken for the default.
   * @param {Row[]} rows
   */
  show(rows, order = this.order) {
    const named = this.columns.find(({ title }) => title.toLowerCase() === order.replace(/^-/, ""));
    const column = named ?? this.columns[0];
    this.order = named ? order : "";
    const isDescending = this.order.startsWith("-");
    for (const header of this.headers) header.ariaSort = null;
    this.headers[this.columns.indexOf(column)].ariaSort = isDescending ? "descending" : "ascending";
    this.unsorted = rows;
    this.rows = sortRows(rows, column.value, isDescending);
    this.showPage(0);
  }

  /** @param {number} first */
  showPage(first) {
    const end = Math.min(first + Table.ROWS_ON_A_PAGE, this.rows.length);
    this.first = first;
    this.body.replaceChildren(...this.rows.slice(first, end).map((row) => this.makeRow(row)));
    const [from, to, all] = [first + 1, end, this.rows.length].map(formatCount);
    this.count.textContent = end ? `${from} to ${to} of ${all}` : `No ${this.table.id}`;
    this.previous.disabled = first === 0;
    this.next.disabled = end === this.rows.length;
    this.scroller.scrollTop = 0;
    this.markChosen();
  }

  /**
   * @param {number} pages
   * @param {HTMLButtonElement} pressed
   * @param {HTMLButtonElement} other
   */
  turnPage(pages, pressed, other) {
    this.showPage(this.first + pages * Table.ROWS_ON_A_PAGE);
    // A disabled button cannot keep the keyboard's focus.
    if (pressed.disabled) other.focus();
  }

  /** @param {Row} row */
  makeRow(row) {
    const cells = this.columns.map(({ isNumber, cell }) => {
      return element("td", isNumber ? "number" : "", ...cell(row));
    });
    const made = element("tr", "", ...cells);
    made.onclick = () => this.onChoose(row, "step");
    return made;
  }

  /**
   * Marks `row` as chosen, and scrolls the table to it but not the window.
   * @param {Row | undefined} row
   */
  choose(row) {
    this.chosen = row;
    const at = row === undefined ? -1 : this.rows.indexOf(row);
    const first = at - (at % Table.ROWS_ON_A_PAGE);
    if (at >= 0 && first !== this.first) this.showPage(first);
    const marked = this.markChosen();
    if (!marked) return;
    const least = marked.offsetTop + marked.offsetHeight - this.scroller.clientHeight;
    const most = marked.offsetTop - this.body.rows[0].offsetTop;
    const near = clamp(this.scroller.scrollTop, least, most);
    // After a jump the row goes to the middle, so that its neighbours on both sides show.
    const isJump = Math.abs(near - this.scroller.scrollTop) > 2 * marked.offsetHeight;
    this.scroller.scrollTop = isJump ? (least + most) / 2 : near;
  }

  /** Returns the chosen row's element, if it is on this page. */
  markChosen() {
    /** @type {HTMLTableRowElement | undefined} */
    let marked;
    for (const [at, made] of [...this.body.rows].entries()) {
      const isChosen = this.rows[this.first + at] === this.chosen;
      made.ariaSelected = String(isChosen);
      made.id = `${this.table.id}-row-${this.first + at}`;
      if (isChosen) marked = made;
    }
    this.table.setAttribute("aria-activedescendant", marked?.id ?? "");
    return marked;
  }

  /** @param {KeyboardEvent} event */
  handleKey(event) {
    /** @type {Record<string, number | undefined>} */
    const steps = {
      ArrowUp: -1,
      ArrowDown: 1,
      PageUp: -Table.ROWS_FOR_PAGE_KEYS,
      PageDown: Table.ROWS_FOR_PAGE_KEYS,
      Home: -Infinity,
      End: Infinity,
    };
    const step = steps[event.key];
    if (!step || isBrowserShortcut(event) || !this.rows.length) return;
    event.preventDefault();
    const onPage = this.markChosen()?.sectionRowIndex;
    // After a turn of the page, the keys start from its top instead of turning back.
    const startsHere = onPage === undefined && Number.isFinite(step);
    const wanted = startsHere ? this.first : this.first + (onPage ?? 0) + step;
    this.table.focus({ preventScroll: true });
    const row = this.rows[clamp(wanted, 0, this.rows.length - 1)];
    this.onChoose(row, event.repeat ? "repeat" : "step");
    this.markChosen()?.scrollIntoView({ block: "nearest" });
  }
}
