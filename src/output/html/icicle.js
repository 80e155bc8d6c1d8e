// The icicle chart, laid out by d3.partition.

const BAR_HEIGHT = 22;
/** Beyond this many levels the chart scrolls. */
const VISIBLE_LEVELS = 8;
/** In pixels: a narrower bar is not drawn, or has no text. */
const LEAST_BAR_WIDTH = 2, LEAST_TEXT_WIDTH = 36;

/**
 * @typedef {object} Bar
 * @property {TreeNode} data
 * @property {Bar | null} parent
 * @property {Bar[]} [children]
 * @property {number} depth
 * @property {number} value
 * @property {number} x0
 * @property {number} x1
 */

class Icicle {
	chart = byId("chart");
	/** @type {Map<Bar, HTMLElement>} */
	drawn = new Map();

	/** @param {Profile} profile @param {(node: TreeNode) => void} onSelect */
	constructor(profile, onSelect) {
		this.profile = profile;
		this.onSelect = onSelect;
		this.root = this.zoomed = this.cursor = this.layOut();
		this.chart.tabIndex = 0;
		this.chart.addEventListener("keydown", event => this.onKey(event));
		window.addEventListener("resize", () => this.draw());
		this.draw();
	}

	/** @returns {Bar} */
	layOut() {
		return d3.partition()(d3
			.hierarchy(new Tree(this.profile).root,
				(/** @type {TreeNode} */ node) => [...node.children.values()])
			.sum((/** @type {TreeNode} */ node) => node.own)
			.sort((/** @type {Bar} */ a, /** @type {Bar} */ b) => b.value - a.value));
	}

	/** Follows a change of the selection. */
	rebuild() {
		this.root = this.zoomed = this.cursor = this.layOut();
		this.draw();
	}

	draw() {
		const x = d3.scaleLinear().domain([this.zoomed.x0, this.zoomed.x1]).range([0, 100]).clamp(true);
		const pixel = 100 / this.chart.clientWidth;
		let levels = 0;
		/** @param {Bar} bar */
		const visit = bar => {
			const width = (x(bar.x1) - x(bar.x0)) / pixel;

			if (!bar.value || width < LEAST_BAR_WIDTH)
				return;

			const made = this.drawBar(bar, x(bar.x0), x(bar.x1));

			if (width < LEAST_TEXT_WIDTH)
				made.textContent = "";
			this.drawn.set(bar, made);
			levels = Math.max(levels, bar.depth + 1);
			bar.children?.forEach(visit);
		};

		this.drawn.clear();
		visit(this.root);
		this.chart.replaceChildren(...this.drawn.values());
		// The height is set once, so that nothing moves under the pointer.
		this.chart.style.height ||= `${Math.min(levels, VISIBLE_LEVELS) * BAR_HEIGHT}px`;
		this.showCursor();
	}

	/** @param {Bar} bar @param {number} left @param {number} right as percentages */
	drawBar(bar, left, right) {
		const { kind, label, row } = bar.data;
		const share = percentText(this.profile.percent(bar.value));
		// A loop's bar is only its blocks, so its share is not quite the table's.
		const made = element("div", `node ${kind}`, kind === "loop" ? label : `${label}  ${share}`);
		const within = kind === "loop" ? ", in the blocks below" : "";

		made.id = `bar-${this.drawn.size}`;
		made.title = [label, `${share} of ${this.profile.packed.share_of}${within}`, row?.place.dso]
			.join("\n").trim();
		made.setAttribute("role", "treeitem");
		made.setAttribute("aria-level", `${bar.depth + 1}`);
		Object.assign(made.style, {
			left: `${left}%`,
			width: `${right - left}%`,
			top: `${bar.depth * BAR_HEIGHT}px`,
			height: `${BAR_HEIGHT}px`,
			lineHeight: `${BAR_HEIGHT - 1}px`,
		});
		made.addEventListener("click", () => this.zoom(bar));
		return made;
	}

	showCursor() {
		for (const [bar, made] of this.drawn)
			made.setAttribute("aria-selected", `${bar === this.cursor && bar !== this.root}`);
		this.chart.setAttribute("aria-activedescendant", this.drawn.get(this.cursor)?.id ?? "");
	}

	/** @param {Bar | null | undefined} bar */
	moveTo(bar) {
		if (!bar || !this.drawn.has(bar))
			return;
		this.cursor = bar;
		this.showCursor();
		this.drawn.get(bar)?.scrollIntoView({ block: "nearest" });
		this.onSelect(bar.data);
	}

	/** @param {Bar} bar */
	zoom(bar) {
		this.zoomed = bar;
		this.draw();
		this.moveTo(bar);
	}

	/** @param {KeyboardEvent} event */
	onKey(event) {
		const { cursor } = this;
		const level = [...this.drawn.keys()].filter(bar => bar.depth === cursor.depth);
		const action = new Map([
			["ArrowUp", () => this.moveTo(cursor.parent)],
			["ArrowDown", () => this.moveTo(cursor.children?.find(bar => this.drawn.has(bar)))],
			["ArrowLeft", () => this.moveTo(level[level.indexOf(cursor) - 1])],
			["ArrowRight", () => this.moveTo(level[level.indexOf(cursor) + 1])],
			["Enter", () => this.zoom(cursor)],
			["Escape", () => this.zoom(this.root)],
		]).get(event.key);

		if (action) {
			action();
			event.preventDefault();
		}
	}
}
