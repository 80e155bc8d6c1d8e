// Ties the page's parts together.

/** @type {ViewName[]} */
const VIEWS = ["blocks", "loops", "functions", "branches"];

class ReportPage {
	/** @type {Grid<any>} */
	table = new Grid("table");
	filter = /** @type {HTMLInputElement} */ (byId("filter"));
	/** @type {ViewName} */
	view = "blocks";
	/**
	 * Each view keeps its columns and its order.
	 * @type {Map<ViewName, Order>}
	 */
	orders = new Map();
	/** @typedef {{columns: Column<any>[], by: Column<any> | null, ascending: boolean}} Order */

	/** @param {Profile} profile */
	constructor(profile) {
		const { headline, answer, findings, caveats, view } = profile.packed;

		this.profile = profile;
		document.title = `${headline} - cycbpf`;
		for (const [id, text] of Object.entries({ headline, answer, findings, caveats }))
			byId(id).textContent = text;
		byId(profile.relative ? "relative" : "absolute").click();
		this.tabs = VIEWS.map(name => this.addTab(name));
		this.listing = new ListingView(profile);
		this.icicle = new Icicle(profile, node => this.reveal(node));
		this.listen();
		this.showView([view, ...VIEWS].find(name => profile.all[name].length) ?? view);
		this.table.root.focus({ preventScroll: true });
	}

	/** @param {ViewName} view */
	addTab(view) {
		const tab = element("button", "", view[0].toUpperCase() + view.slice(1));

		tab.id = `tab-${view}`;
		tab.setAttribute("role", "tab");
		tab.addEventListener("click", () => this.showView(view));
		byId("tabs").append(tab);
		return tab;
	}

	listen() {
		this.table.onSelect = () => this.showRow();
		this.table.onOpen = () => this.listing.assembly.root.focus();
		this.table.onSort = column => this.sortBy(column);
		this.filter.addEventListener("input", () => {
			this.profile.select(this.filter.value);
			this.icicle.rebuild();
			this.fillTable();
		});
		for (const id of ["absolute", "relative"])
			byId(id).addEventListener("change", () => {
				this.profile.relative = id === "relative";
				this.icicle.draw();
				this.table.draw();
				this.listing.draw();
				showDetail(this.profile, this.view, this.table.rows[this.table.cursor]);
			});
		byId("help-button").addEventListener("click", showHelp);
		document.addEventListener("keydown", event => this.onKey(event));
	}

	order() {
		let order = this.orders.get(this.view);

		if (!order) {
			const columns = viewColumns(this.profile, this.view);

			order = { columns, by: this.profile.packed.sorted ? null : columns[0] ?? null, ascending: false };
			this.orders.set(this.view, order);
		}
		return order;
	}

	/** @param {ViewName} view */
	showView(view) {
		this.view = view;
		this.tabs.forEach((tab, i) => tab.setAttribute("aria-selected", `${VIEWS[i] === view}`));
		this.table.setColumns(this.order().columns);
		this.fillTable();
	}

	/**
	 * Numbers sort downward at first, and text upward.
	 * @param {Column<any>} column
	 */
	sortBy(column) {
		const order = this.order();

		order.ascending = column === order.by ? !order.ascending : column.style !== "number";
		order.by = column;
		this.fillTable();
	}

	fillTable() {
		const { profile, view } = this, { by, ascending } = this.order();
		/** @type {Row[]} */
		const rows = profile.selected[view], all = profile.all[view];

		byId("count").textContent = rows.length === all.length ? `${countText(all.length)} ${view}`
			: `${countText(rows.length)} of ${countText(all.length)} ${view}`;
		this.table.showOrder(by, ascending);
		this.table.setRows(by ? sortRows(rows, by, ascending) : rows,
			all.length ? `No ${view} match the filter.` : `This profile has no ${view}.`);
		this.table.moveTo(0);
		this.showRow();
	}

	showRow() {
		const row = this.table.rows[this.table.cursor];

		showDetail(this.profile, this.view, row);
		this.listing.show(row);
	}

	/**
	 * Selects the row behind a bar of the chart.
	 * @param {TreeNode} node
	 */
	reveal({ kind, row }) {
		if (kind === "caller")
			return;
		this.showView(`${kind}s`);
		this.table.select(this.table.rows.indexOf(row));
	}

	/** @param {KeyboardEvent} event */
	onKey(event) {
		const { key } = event, view = VIEWS[Number(key) - 1];

		if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey)
			return;
		if (event.target === this.filter) {
			if (key !== "Enter" && key !== "ArrowDown")
				return;
			this.table.root.focus();
		} else if (key === "/") {
			this.filter.select();
			this.filter.focus();
		} else if (key === "%") {
			byId(this.profile.relative ? "absolute" : "relative").click();
		} else if (key === "?") {
			showHelp();
		} else if (key === "Escape" && byId("listing").contains(document.activeElement)) {
			this.table.root.focus();
		} else if (view) {
			this.showView(view);
		} else {
			return;
		}
		event.preventDefault();
	}
}

function showHelp() {
	/** @type {HTMLDialogElement} */ (byId("help")).showModal();
}

/** Follows the system's theme, and the button. */
function setUpTheme() {
	const system = matchMedia("(prefers-color-scheme: dark)"), { dataset } = document.documentElement;
	/** @param {boolean} dark */
	const use = dark => {
		dataset.theme = dark ? "dark" : "light";
		byId("theme").textContent = dark ? "Light" : "Dark";
	};

	use(system.matches);
	system.addEventListener("change", () => use(system.matches));
	byId("theme").addEventListener("click", () => use(dataset.theme !== "dark"));
}

// The files of the script are joined in any order, so nothing starts until all have been read.
document.addEventListener("DOMContentLoaded", () => {
	setUpTheme();
	new ReportPage(new Profile(JSON.parse(byId("data").textContent ?? "")));
});
