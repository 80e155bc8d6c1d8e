// Figures and places as text.

/** @param {string | null} path */
function baseName(path) {
	return path?.slice(path.lastIndexOf("/") + 1) ?? "";
}

/** @type {(value: number) => string} */
const withCommas = d3.format(",.0f");

/** @param {number} value @param {boolean} isExact an estimate is not good to as many digits */
function numberText(value, isExact = false) {
	if (value >= 1e4)
		return d3.format(isExact ? ".3s" : ".2s")(value);
	return value.toFixed(value < 0.95 ? 2 : value < (isExact ? 99.95 : 9.95) ? 1 : 0);
}

/** @param {number | null} count */
function countText(count) {
	return count === null ? "-" : withCommas(count);
}

/** @param {number} percent */
function percentText(percent) {
	return percent > 0 && percent < 0.005 ? "<0.01%" : `${percent.toFixed(2)}%`;
}

/** @typedef {(value: number, isExact?: boolean) => string} ToText */

/** @param {Figure} figure @param {ToText} toText */
function figureText(figure, toText = numberText) {
	const kind = figureKind(figure), value = figureValue(figure);

	if (value === null)
		return "-";

	const text = toText(value, kind === MEASURED);

	return kind === MEASURED || text[0] === "<" ? text : (kind === AT_LEAST ? "≥" : "~") + text;
}

/** @param {Figure} figure @returns {[number, number] | null} */
function figureInterval(figure) {
	if (!Array.isArray(figure) || figure[2] === undefined || figure[3] === undefined)
		return null;
	return [figure[2], figure[3]];
}

/** @param {Figure} figure @param {ToText} toText */
function intervalText(figure, toText = numberText) {
	const [low, high] = figureInterval(figure)?.map(end => toText(end)) ?? [];

	return figureText(figure, toText) + (low === high ? "" : ` (${low}..${high})`);
}

/** @param {Place} place @param {number} offset */
function addressText(place, offset) {
	return `0x${(BigInt(place.base) + BigInt(offset)).toString(16)}`;
}

/** @param {Place} place */
function placeText(place) {
	return place.short_name ?? `${baseName(place.dso)} ${place.is_function ? place.base : "[unknown]"}`;
}

/**
 * "name+0x2f", or "name+0x2f..0x52" for a block.
 * @param {{place: Place, offset: number, end?: number}} row
 */
function whereText({ place, offset, end }) {
	/** @param {number} at */
	const hex = at => place.name ? `0x${at.toString(16)}` : addressText(place, at);

	return (place.name ? `${place.short_name}+` : "") + hex(offset) +
		(end === undefined || end === offset ? "" : `..${hex(end)}`);
}

/** @param {BranchRow} branch */
function targetText(branch) {
	return whereText({ place: branch.to_place, offset: branch.to_offset });
}

/** @param {{file: string | null, line: number | null}} row */
function lineText({ file, line }) {
	return file ? `${baseName(file)}:${line}` : "";
}

/**
 * A cell whose tooltip has what may not fit.
 * @param {string} text
 * @param {string | null} full
 */
function withTooltip(text, full) {
	const cell = element("span", "", text);

	cell.title = full ?? text;
	return cell;
}
