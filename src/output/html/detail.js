// The panel about the selected row.

/** @typedef {{facts: [string, string][], chart: Node[]}} Detail */

/** @param {string} title @param {Node | null} chart @param {string} whyNone */
function titledChart(title, chart, whyNone) {
	return [element("h3", "", title), chart ?? element("p", "faint", whyNone)];
}

/** @param {BlockRow} block @returns {Detail} */
function blockDetail(block) {
	const passes = d3.sum(block.histogram ?? []);
	const extremes = passes ? `, from ${countText(block.min_cycles)} to ${countText(block.max_cycles)}` : "";

	return {
		facts: [
			["cycles a pass", intervalText(block.avg_cycles) + extremes],
			["ns a pass", intervalText(block.avg_ns)],
			["runs", intervalText(block.executions)],
			["instructions", countText(block.instructions)],
		],
		chart: titledChart("Passes by their cycles",
			block.histogram && histogram(block.histogram.map(n => n / passes), "cycles"),
			"Single passes are timed only by a branch recorder that counts cycles."),
	};
}

/** @param {LoopRow} loop @returns {Detail} */
function loopDetail(loop) {
	const shares = loop.trip_shares ?? [], known = d3.sum(shares);
	const chart = titledChart("Visits by their trips", known ? histogram(shares, "trips") : null,
		"Too few visits were seen from end to end.");

	if (known > 0 && known < 0.995)
		chart.push(element("p", "faint",
			`${percentText(100 - 100 * known)} have ${countText(2 ** shares.length)} trips or more.`));
	return {
		facts: [
			["trips", intervalText(loop.trips)],
			["cycles an iteration", intervalText(loop.cycles_per_iteration)],
			["ns an iteration", intervalText(loop.ns_per_iteration)],
			["entries a second", intervalText(loop.entries_per_second)],
		],
		chart,
	};
}

/** @param {BranchRow} branch @returns {Detail} */
function branchDetail(branch) {
	return {
		facts: [
			["to", targetText(branch)],
			["taken", intervalText(branch.taken_share, percentText)],
			["mispredicted", intervalText(branch.mispredicted_share, percentText)],
		],
		chart: [],
	};
}

/** @param {[string, string | null][]} facts of which the unknown ones are left out */
function factList(facts) {
	return element("dl", "", ...facts.flatMap(([name, value]) =>
		value && value !== "-" ? [element("dt", "", name), element("dd", "", value)] : []));
}

/** @param {Profile} profile @param {ViewName} view @param {Row | undefined} row */
function showDetail(profile, view, row) {
	if (!row) {
		byId("detail").replaceChildren();
		return;
	}

	/** @type {(row: any) => Detail} */
	const describe = {
		loops: loopDetail, blocks: blockDetail, branches: branchDetail,
		functions: () => ({ facts: [], chart: [] }),
	}[view];
	const { facts, chart } = describe(row), { place } = row;
	const share = intervalText(row.share, value => percentText(profile.percent(value, view)));

	byId("detail").replaceChildren(
		element("h2", "", view === "functions" ? placeText(place) : whereText(row)),
		factList([[profile.shareTitle(view), share], ...facts]),
		...chart,
		factList([
			["function", place.name === place.short_name ? null : place.name],
			["source", row.file && `${row.file}:${row.line}`],
			["binary", place.dso],
			["address", addressText(place, row.offset)],
		]));
}
