// A table that keeps only its visible rows in the document, so that its length costs nothing.

const ROW_HEIGHT = 22;

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {number} width in pixels; the least, if it grows
 * @property {number} [grow] its part of the spare width
 * @property {string} [style] the cells' classes
 * @property {string} [hint]
 * @property {(row: Row) => Node | string} cell
 * @property {(row: Row) => number | string | null} [key] what it sorts by
 */

/**
 * Makes an element. Strings become text nodes, never markup.
 * @param {string} tag
 * @param {string} style
 * @param {(Node | string)[]} children
 */
function element(tag, style, ...children) {
	const made = document.createElement(tag);
	made.className = style;
	made.append(...children);
	return made;
}

/** @param {string} id */
function byId(id) {
	return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @template Row */
class Grid {
	/** @type {Column<Row>[]} */
	columns = [];
	/** @type {Row[]} */
	rows = [];
	cursor = -1;
	/** @type {(row: Row) => boolean} */
	isMarked = () => false;
	/**
	 * The user moved to a row.
	 * @type {(row: Row) => void}
	 */
	onSelect = () => {};
	/**
	 * The user pressed Enter on a row.
	 * @type {(row: Row) => void}
	 */
	onOpen = () => {};
	/** @type {(column: Column<Row>) => void} */
	onSort = () => {};

	/** @param {string} id */
	constructor(id) {
		this.head = element("div", "head row");
		this.window = element("div", "rows");
		this.body = element("div", "body", this.window);
		this.notice = element("p", "empty");
		this.root = byId(id);
		this.root.className = "grid";
		this.root.tabIndex = 0;
		this.root.append(this.head, this.body, this.notice);
		this.root.style.setProperty("--row-height", `${ROW_HEIGHT}px`);
		this.root.setAttribute("role", "grid");
		this.root.setAttribute("aria-label", id);
		this.head.setAttribute("role", "row");
		this.root.addEventListener("scroll", () => this.draw());
		this.root.addEventListener("keydown", event => this.onKey(event));
		this.window.addEventListener("mousedown", event => this.onMouse(event));
		new ResizeObserver(() => this.draw()).observe(this.root);
	}

	/** @param {Column<Row>[]} columns */
	setColumns(columns) {
		const tracks = columns.map(c =>
			c.grow ? `minmax(${c.width}px, ${c.grow}fr)` : `${c.width}px`);

		this.columns = columns;
		this.root.style.setProperty("--columns", tracks.join(" "));
		this.root.style.setProperty("--width", `${d3.sum(columns.map(c => c.width))}px`);
		this.head.replaceChildren(...columns.map(column => this.heading(column)));
	}

	/** @param {Column<Row>} column */
	heading(column) {
		const label = element(column.key ? "button" : "span", "", column.title);
		const cell = element("div", `cell ${column.style ?? ""}`, label);

		cell.title = column.hint ?? "";
		cell.setAttribute("role", "columnheader");
		if (column.key)
			label.addEventListener("click", () => this.onSort(column));
		return cell;
	}

	/** @param {Column<Row> | null} column @param {boolean} ascending */
	showOrder(column, ascending) {
		d3.selectAll(this.head.children).data(this.columns).attr("aria-sort",
			(/** @type {Column<Row>} */ c) =>
				c !== column ? null : ascending ? "ascending" : "descending");
	}

	/** @param {Row[]} rows @param {string} whyEmpty */
	setRows(rows, whyEmpty) {
		this.rows = rows;
		this.cursor = -1;
		this.notice.textContent = whyEmpty;
		this.notice.hidden = rows.length > 0;
		this.head.hidden = !rows.length;
		this.body.style.height = `${rows.length * ROW_HEIGHT}px`;
		this.root.setAttribute("aria-rowcount", `${rows.length + 1}`);
		this.root.scrollTop = 0;
		this.draw();
	}

	pageRows() {
		return Math.max(1, Math.floor(this.root.clientHeight / ROW_HEIGHT) - 1);
	}

	/**
	 * Moves the cursor and brings it into view, with some rows around it.
	 * @param {number} index
	 */
	moveTo(index) {
		const page = this.pageRows(), top = this.root.scrollTop / ROW_HEIGHT;
		const isStep = Math.abs(index - this.cursor) === 1;

		this.cursor = index;
		if (index < top)
			this.root.scrollTop = (index - (isStep ? 0 : page >> 2)) * ROW_HEIGHT;
		else if (index >= top + page)
			this.root.scrollTop = (index - (isStep ? page - 1 : page >> 2)) * ROW_HEIGHT;
		this.draw();
	}

	draw() {
		const first = Math.max(0, Math.floor(this.root.scrollTop / ROW_HEIGHT) - 4);
		const visible = this.rows.slice(first, first + this.pageRows() + 10);

		this.window.style.top = `${first * ROW_HEIGHT}px`;
		this.window.replaceChildren(...visible.map((row, i) => this.drawRow(row, first + i)));
		this.root.setAttribute("aria-activedescendant", `${this.root.id}-${this.cursor}`);
	}

	/** @param {Row} row @param {number} index */
	drawRow(row, index) {
		const cells = this.columns.map(c => element("div", `cell ${c.style ?? ""}`, c.cell(row)));
		const made = element("div", this.isMarked(row) ? "row marked" : "row", ...cells);

		cells.forEach(cell => cell.setAttribute("role", "gridcell"));
		made.id = `${this.root.id}-${index}`;
		made.setAttribute("role", "row");
		made.setAttribute("aria-rowindex", `${index + 2}`);
		made.setAttribute("aria-selected", `${index === this.cursor}`);
		return made;
	}

	/** @param {number} index */
	select(index) {
		if (!this.rows.length)
			return;
		this.moveTo(Math.max(0, Math.min(index, this.rows.length - 1)));
		this.onSelect(this.rows[this.cursor]);
	}

	/** @param {MouseEvent} event */
	onMouse(event) {
		const y = event.clientY - this.body.getBoundingClientRect().top;
		const index = Math.floor(y / ROW_HEIGHT);

		// Selecting redraws the rows, so a click on the selected row is left to select text.
		if (index !== this.cursor) {
			event.preventDefault();
			this.root.focus();
			this.select(index);
		}
	}

	/** @param {KeyboardEvent} event */
	onKey(event) {
		const step = new Map([
			["ArrowDown", 1], ["ArrowUp", -1], ["End", Infinity], ["Home", -Infinity],
			["PageDown", this.pageRows()], ["PageUp", -this.pageRows()],
		]).get(event.key);

		if (step)
			this.select(this.cursor + step);
		else if (event.key === "Enter" && event.target === this.root && this.cursor >= 0)
			this.onOpen(this.rows[this.cursor]);
		else
			return;
		event.preventDefault();
	}
}
