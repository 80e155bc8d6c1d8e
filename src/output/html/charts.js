// The small charts: share bars, intervals and histograms.

/** @param {number} width @param {number} height @param {string} label */
function svgCanvas(width, height, label) {
	return d3.create("svg").attr("width", width).attr("height", height)
		.attr("role", "img").attr("aria-label", label);
}

/** @param {Profile} profile @param {Figure} share @param {ViewName} [view] */
function shareBar(profile, share, view) {
	const bar = element("div", "share", figureText(share, v => percentText(profile.percent(v, view))));

	bar.style.setProperty("--share", `${profile.percent(figureValue(share) ?? 0, view)}%`);
	return bar;
}

const INTERVAL_WIDTH = 96;

/**
 * Trips and their interval on a logarithmic scale. A lower bound runs off the right end.
 * @param {Figure} trips
 * @param {number} most the scale's end
 */
function intervalChart(trips, most) {
	const value = figureValue(trips);

	if (value === null)
		return "";

	const x = d3.scaleLog().domain([1, most]).range([4, INTERVAL_WIDTH - 4]).clamp(true);
	const isBound = figureKind(trips) === AT_LEAST;
	const [low, high] = figureInterval(trips) ?? [value, isBound ? most : value];
	const svg = svgCanvas(INTERVAL_WIDTH, 12, intervalText(trips));
	/** @param {string} style @param {number} from @param {number} to */
	const line = (style, from, to) => svg.append("line").attr("class", style)
		.attr("x1", x(Math.max(from, 1))).attr("x2", x(Math.max(to, 1))).attr("y1", 6).attr("y2", 6);

	line("scale", 1, most);
	line("interval", low, high);
	svg.append("circle").attr("cx", x(Math.max(value, 1))).attr("cy", 6).attr("r", 2.5);
	return svg.node();
}

/** @param {number} i @returns {string} */
function bucketStart(i) {
	return i < 10 ? `${2 ** i}` : `${2 ** (i - 10)}K`;
}

/**
 * @param {any} svg
 * @param {number[]} buckets
 * @param {[number, number]} xRange
 * @param {[number, number]} yRange
 */
function drawBuckets(svg, buckets, xRange, yRange) {
	const x = d3.scaleLinear().domain([0, buckets.length]).range(xRange);
	const y = d3.scaleLinear().domain([0, d3.max(buckets) || 1]).range(yRange);
	/**
	 * A rare bucket is what a tail looks like, so it keeps a pixel.
	 * @param {number} n
	 */
	const height = n => n ? Math.max(1, y(0) - y(n)) : 0;

	const bars = svg.selectAll("rect").data(buckets).join("rect")
		.attr("x", (/** @type {number} */ _, /** @type {number} */ i) => x(i))
		.attr("y", (/** @type {number} */ n) => y(0) - height(n))
		.attr("width", x(1) - x(0) - 1).attr("height", height);

	return { x, y, bars };
}

/** @param {number[] | null} buckets */
function sparkline(buckets) {
	if (!buckets)
		return "";

	const svg = svgCanvas(72, 14, "distribution of cycles");

	drawBuckets(svg, buckets, [0, 72], [14, 0]);
	return svg.node();
}

/** @param {number[]} shares of buckets that double in width @param {string} unit */
function histogram(shares, unit) {
	const width = 330, height = 92, left = 34, bottom = height - 18;
	const svg = svgCanvas(width, height, `distribution of ${unit}`);
	const { x, y, bars } = drawBuckets(svg, shares, [left, width - 6], [bottom, 6]);
	const starts = d3.range(0, shares.length, shares.length > 12 ? 2 : 1);

	bars.append("title").text((/** @type {number} */ share, /** @type {number} */ i) =>
		`${percentText(100 * share)} from ${countText(2 ** i)} ${unit}`);
	svg.append("g").attr("class", "axis").attr("transform", `translate(0,${bottom})`)
		.call(d3.axisBottom(x).tickValues(starts).tickFormat(bucketStart).tickSize(3));
	svg.append("g").attr("class", "axis").attr("transform", `translate(${left},0)`)
		.call(d3.axisLeft(y).ticks(3, "%").tickSize(3));
	return svg.node();
}
