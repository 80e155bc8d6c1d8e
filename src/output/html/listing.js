// A function's source beside its disassembly, with its jumps drawn as arrows.

const LANES = 8;
const LANE_WIDTH = 8;
const GUTTER = (LANES + 2) * LANE_WIDTH;
const MOST_ARROWS = 400;

/** @typedef {SourceLine & {share: Figure}} SourceRow */
/** @typedef {{from: number, to: number, heat: number, lane: number}} Arrow */

/** @param {{file: string | null, line: number | null}} row */
function lineKey({ file, line }) {
	return `${line}:${file}`;
}

/**
 * The hottest jumps, between row numbers. Short ones get the lanes nearest to the code.
 * @param {Instruction[]} instructions
 * @param {Jump[]} jumps hottest first
 * @returns {Arrow[]}
 */
function layOutArrows(instructions, jumps) {
	const rowAt = new Map(instructions.map((insn, i) => [insn.offset, i]));
	/** @type {Arrow[][]} */
	const lanes = d3.range(LANES).map(() => []);
	/** @param {Arrow} a @param {Arrow} b */
	const cross = (a, b) => Math.min(a.from, a.to) <= Math.max(b.from, b.to) &&
		Math.min(b.from, b.to) <= Math.max(a.from, a.to);
	const arrows = jumps.slice(0, MOST_ARROWS)
		.flatMap(jump => {
			const from = rowAt.get(jump.offset), to = rowAt.get(jump.to);

			return from === undefined || to === undefined ? [] : [{ from, to, heat: jump.flow, lane: 0 }];
		})
		.sort((a, b) => Math.abs(a.to - a.from) - Math.abs(b.to - b.from));

	for (const arrow of arrows) {
		const free = lanes.findIndex(lane => !lane.some(other => cross(arrow, other)));

		arrow.lane = free < 0 ? LANES - 1 : free;
		lanes[arrow.lane].push(arrow);
	}
	return arrows.sort((a, b) => a.heat - b.heat);
}

/** @param {Instruction[]} instructions @param {Jump[]} jumps @param {number} left */
function drawArrows(instructions, jumps, left) {
	const arrows = layOutArrows(instructions, jumps);
	const heat = d3.scaleSqrt().domain([0, d3.max(arrows.map(arrow => arrow.heat)) || 1]);
	const svg = svgCanvas(GUTTER, instructions.length * ROW_HEIGHT, "jumps")
		.attr("class", "arrows").style("left", `${left}px`);

	for (const arrow of arrows) {
		const tip = GUTTER - 2, x = tip - (arrow.lane + 1.5) * LANE_WIDTH;
		const from = (arrow.from + 0.65) * ROW_HEIGHT, to = (arrow.to + 0.4) * ROW_HEIGHT;

		svg.append("path")
			.attr("d", `M${tip},${from}H${x}V${to}H${tip}m-5,-4l5,4l-5,4`)
			.attr("stroke-width", 1 + 2.5 * heat(arrow.heat))
			.attr("opacity", 0.45 + 0.55 * heat(arrow.heat));
	}
	return svg.node();
}

class ListingView {
	/** @type {Grid<SourceRow>} */
	source = new Grid("source");
	/** @type {Grid<Instruction>} */
	assembly = new Grid("assembly");
	/** @type {Place | null | undefined} */
	place = null;
	/** @type {Jump[]} */
	jumps = [];

	/** @param {Profile} profile */
	constructor(profile) {
		this.profile = profile;
		document.body.classList.toggle("no-code", !profile.packed.listings.rows.length);
		this.source.onSelect = line => this.mark(insn => lineKey(insn) === lineKey(line));
		this.source.onOpen = () => this.assembly.root.focus();
		this.assembly.onSelect = insn => this.showLineOf(insn);
		this.assembly.onOpen = ({ offset }) => {
			const target = this.jumps.find(jump => jump.offset === offset)?.to;
			const index = this.assembly.rows.findIndex(insn => insn.offset === target);

			if (index >= 0)
				this.assembly.select(index);
		};
	}

	/** @returns {Column<{share: Figure}>} */
	heatColumn() {
		const { cell, key, ...column } = shareColumn(this.profile);

		return { ...column, cell: row => figureValue(row.share) ? cell(row) : "" };
	}

	/**
	 * @param {Place} place
	 * @param {Instruction[]} instructions
	 * @returns {Column<Instruction>[]}
	 */
	assemblyColumns(place, instructions) {
		const hasRuns = instructions.some(insn => insn.executions !== null);
		/** @type {[string, (insn: Instruction) => Figure, ToText][]} */
		const figures = [
			["runs", insn => insn.executions, numberText],
			["seen", insn => !hasRuns && insn.count || null, countText],
			["cycles", insn => insn.cycles, numberText],
			["taken", insn => insn.taken_share, percentText],
		];
		const longest = addressText(place, instructions.at(-1)?.offset ?? 0).length;

		return [
			this.heatColumn(),
			...figures.filter(([, of]) => instructions.some(insn => of(insn) !== null))
				.map(([title, of, toText]) => ({
					title, style: "number", width: Math.max(72, 7 * title.length + 14),
					/** @param {Instruction} insn */
					cell: insn => of(insn) === null ? "" : figureText(of(insn), toText),
				})),
			{
				title: "address", style: "code number faint", width: Math.max(66, 8 * longest),
				cell: insn => addressText(place, insn.offset).slice(2),
			},
			{ title: "", width: GUTTER, cell: () => "" },
			{ title: "instruction", style: "code", width: 200, grow: 1, cell: i => withTooltip(i.text ?? "(no code)", null) },
			{ ...sourceColumn(instructions), style: "faint", key: undefined },
		];
	}

	/** @param {Place} place @param {Instruction[]} instructions */
	loadAssembly(place, instructions) {
		const columns = this.assemblyColumns(place, instructions);
		const left = d3.sum(columns.slice(0, columns.findIndex(c => !c.title)).map(c => c.width));

		byId("assembly-title").textContent = placeText(place);
		this.assembly.setColumns(columns);
		this.assembly.body.append(drawArrows(instructions, this.jumps, left));
		this.assembly.setRows(instructions, place.is_function
			? "Only the hottest functions have their code here. --symbols picks others."
			: "No function is known here, so there is no code to show. --binary names the binary.");
	}

	/** @param {SourceLine[]} lines @param {Instruction[]} instructions */
	loadSource(lines, instructions) {
		const byLine = groupBy(instructions, lineKey);
		const isEstimate = instructions.some(insn => figureKind(insn.share) === ESTIMATED);
		const missing = lines.length ? null : instructions.find(insn => insn.file)?.file;

		byId("source-pane").hidden = !lines.length;
		if (missing)
			byId("assembly-title").append(element("span", "faint", `   ${missing} was not at hand`));
		this.source.setColumns([
			this.heatColumn(),
			{ title: "line", style: "number faint", width: 56, cell: row => `${row.line}` },
			{ title: "source", style: "code", width: 200, grow: 1, cell: r => withTooltip(r.text, null) },
		]);
		this.source.setRows(lines.map(line => {
			const share = totalShare(byLine.get(lineKey(line)) ?? []);

			return { ...line, share: isEstimate ? [ESTIMATED, share] : share };
		}), "");
	}

	/** @param {Place | undefined} place */
	load(place) {
		/** @type {Instruction[]} */
		const instructions = place?.listing ? this.profile.unpack(place.listing.instructions) : [];

		this.place = place;
		this.jumps = place?.listing ? this.profile.unpack(place.listing.jumps) : [];
		this.jumps.sort((a, b) => b.flow - a.flow);
		byId("listing").hidden = !place;
		this.assembly.body.querySelector(".arrows")?.remove();
		if (place) {
			this.loadAssembly(place, instructions);
			this.loadSource(place.listing ? this.profile.unpack(place.listing.source) : [], instructions);
		}
	}

	/**
	 * Shows a row's function, and marks the row's own code.
	 * @param {Row | undefined} row
	 */
	show(row) {
		if (row?.place !== this.place)
			this.load(row?.place);
		if (!row)
			return;

		const { offset, first = offset, end = offset, last = end } =
			/** @type {Row & Partial<LoopRow & BlockRow>} */ (row);
		const hottest = this.mark(insn => insn.offset >= first && insn.offset <= last, "samples" in row);
		const marked = new Set(this.assembly.rows.filter(this.assembly.isMarked).map(lineKey));

		this.source.isMarked = line => marked.has(lineKey(line));
		if (hottest)
			this.showLineOf(hottest);
	}

	/**
	 * Marks instructions and goes to the hottest of them.
	 * @param {(insn: Instruction) => boolean} isMarked
	 * @param {boolean} wholeFunction
	 */
	mark(isMarked, wholeFunction = false) {
		const { rows } = this.assembly;
		const candidates = wholeFunction ? rows : rows.filter(isMarked);
		const hottest = candidates[d3.scan(candidates.map(insn => -totalShare([insn])))];

		this.assembly.isMarked = wholeFunction ? () => false : isMarked;
		if (hottest)
			this.assembly.moveTo(rows.indexOf(hottest));
		this.assembly.draw();
		return hottest;
	}

	/** @param {Instruction} insn */
	showLineOf(insn) {
		const index = this.source.rows.findIndex(line => lineKey(line) === lineKey(insn));

		byId("source-title").textContent = insn.file;
		if (index >= 0)
			this.source.moveTo(index);
		this.source.cursor = index;
		this.source.draw();
	}

	draw() {
		this.source.draw();
		this.assembly.draw();
	}
}
