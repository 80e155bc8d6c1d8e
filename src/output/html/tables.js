// The columns of each view, and the facts shown about a selected row.

/**
 * @template R
 * @param {string} title
 * @param {string} hint
 * @param {(row: R) => Figure} figureOf
 * @param {ToText} toText
 * @returns {Column<R>}
 */
function figureColumn(title, hint, figureOf, toText = numberText) {
	return {
		title, hint, style: "number", width: Math.max(72, 8 * title.length + 24),
		cell: row => withTooltip(figureText(figureOf(row), toText), intervalText(figureOf(row), toText)),
		key: row => figureValue(figureOf(row)),
	};
}

/**
 * @template R
 * @param {string} title
 * @param {(row: R) => string | null} textOf
 * @param {(row: R) => string | null} fullOf
 * @returns {Column<R>}
 */
function textColumn(title, textOf, fullOf = textOf) {
	return {
		title, width: 90, grow: 1,
		cell: row => withTooltip(textOf(row) ?? "", fullOf(row)),
		key: row => textOf(row) || null,
	};
}

/**
 * As wide as the first rows need, so that line numbers are not cut off.
 * @template {{file: string | null, line: number | null}} R
 * @param {R[]} rows
 * @returns {Column<R>}
 */
function sourceColumn(rows) {
	const longest = d3.max(rows.slice(0, 100).map(row => lineText(row).length)) ?? 0;

	return {
		...textColumn("source", lineText, row => row.file),
		width: Math.max(90, Math.min(7 * longest + 16, 170)), grow: 0,
	};
}

/** @param {Profile} profile @param {ViewName} [view] @returns {Column<{share: Figure}>} */
function shareColumn(profile, view) {
	return {
		title: profile.shareTitle(view), style: "number", width: 96,
		hint: `Share of ${view === "branches" ? "all taken branches" : profile.packed.share_of}`,
		cell: row => shareBar(profile, row.share, view),
		key: row => figureValue(row.share),
	};
}

/** @param {LoopRow[]} loops @returns {Column<LoopRow>[]} */
function loopColumns(loops) {
	const most = 4 * Math.max(25, d3.max(loops.map(loop => figureValue(loop.trips))) ?? 0);

	return [
		{
			...figureColumn("trips", "Iterations per entry, with the 95% interval", r => r.trips),
			width: 160, cell: row => intervalText(row.trips),
		},
		{ title: "", width: INTERVAL_WIDTH + 14, cell: row => intervalChart(row.trips, most) },
		figureColumn("cycles/iter", "Cycles per iteration", r => r.cycles_per_iteration),
		figureColumn("depth", "1 is outermost in its function", r => r.depth, countText),
	];
}

/** @param {BlockRow[]} blocks @returns {Column<BlockRow>[]} */
function blockColumns(blocks) {
	/** @type {Column<BlockRow>[]} */
	const measured = [
		figureColumn("max", "The slowest pass seen, in cycles", r => r.max_cycles, countText),
		{ title: "spread", hint: "Cycles of the passes seen", width: 86, cell: r => sparkline(r.histogram) },
	];

	return [
		figureColumn("cycles", "Cycles for one pass", r => r.avg_cycles),
		...blocks.some(block => block.histogram) ? measured : [],
		figureColumn("IPC", "Instructions per cycle", r => r.ipc),
		figureColumn("seen", "Passes in the samples", r => r.count, countText),
	];
}

/** @returns {Column<BranchRow>[]} */
function branchColumns() {
	return [
		figureColumn("taken", "Of the passes over it", r => r.taken_share, percentText),
		figureColumn("mispredicted", "Of the times it was taken", r => r.mispredicted_share, percentText),
		figureColumn("seen", "Times taken in the samples", r => r.count, countText),
	];
}

/**
 * Those that have something to show.
 * @param {Profile} profile
 * @param {ViewName} view
 * @returns {Column<any>[]}
 */
function viewColumns(profile, view) {
	/** @type {Row[]} */
	const rows = profile.all[view];
	/** @type {(row: Row) => string} */
	const nameOf = view === "functions" ? row => placeText(row.place) : whereText;
	/** @type {Column<any>[]} */
	const figures = {
		loops: () => loopColumns(profile.all.loops),
		blocks: () => blockColumns(profile.all.blocks),
		functions: () => [figureColumn("samples", "Samples taken in it", r => r.samples, countText)],
		branches: branchColumns,
	}[view]();
	/** @type {Column<any>[]} */
	const details = [
		{ ...textColumn("to", row => row.to_place && targetText(row)), style: "code", grow: 2 },
		sourceColumn(rows),
		textColumn("binary", row => baseName(row.place.dso), row => row.place.dso),
		textColumn("process", row => row.comm),
		textColumn("container", row => row.container),
		textColumn("core", row => row.core_type),
	];

	return [
		shareColumn(profile, view),
		...figures,
		{ ...textColumn("where", nameOf, row => row.place.name), style: "code", width: 180, grow: 2 },
		...details,
	].filter(({ key }) => !key || rows.some(row => (key(row) ?? null) !== null));
}

/**
 * Unknown values go last, whichever the direction.
 * @template R
 * @param {R[]} rows
 * @param {Column<R>} column
 * @param {boolean} ascending
 */
function sortRows(rows, column, ascending) {
	const order = ascending ? d3.ascending : d3.descending;

	return rows.map(row => ({ row, key: column.key?.(row) ?? null }))
		.sort((a, b) => Number(a.key === null) - Number(b.key === null) || order(a.key, b.key))
		.map(({ row }) => row);
}
