// The report's data, and the selection that the filter makes from it.

// As in enum figure_kind.
const MEASURED = 1, ESTIMATED = 2, AT_LEAST = 3;

/** @param {Figure} figure */
function figureValue(figure) {
	return Array.isArray(figure) ? figure[1] : figure;
}

/** @param {Figure} figure */
function figureKind(figure) {
	return Array.isArray(figure) ? figure[0] : MEASURED;
}

/** @param {{share: Figure}[]} rows @returns {number} */
function totalShare(rows) {
	return rows.reduce((sum, row) => sum + (figureValue(row.share) ?? 0), 0);
}

/**
 * @template Key, Item
 * @param {Item[]} items
 * @param {(item: Item) => Key} keyOf
 */
function groupBy(items, keyOf) {
	/** @type {Map<Key, Item[]>} */
	const groups = new Map();

	for (const item of items) {
		const key = keyOf(item);

		if (!groups.get(key)?.push(item))
			groups.set(key, [item]);
	}
	return groups;
}

class Profile {
	/** @param {PackedProfile} packed */
	constructor(packed) {
		this.packed = packed;
		/** @type {Place[]} */
		this.places = this.unpack(packed.places);
		/** @type {Frame[]} */
		this.frames = this.unpack(packed.frames);
		/** @type {Map<Place, Stack[]>} */
		this.stacks = groupBy(this.unpack(packed.stacks), stack => stack.place);
		this.all = {
			loops: /** @type {LoopRow[]} */ (this.unpack(packed.loops)),
			blocks: /** @type {BlockRow[]} */ (this.unpack(packed.blocks)),
			functions: /** @type {FunctionRow[]} */ (this.unpack(packed.functions)),
			branches: /** @type {BranchRow[]} */ (this.unpack(packed.branches)),
		};
		/** @type {Row[]} */
		this.branchSums = this.unpack(packed.branch_sums);
		for (const listing of this.unpack(packed.listings))
			listing.place.listing = listing;
		this.selected = this.all;
		/** The selection's part of the whole profile, as a percentage. */
		this.selectedShare = totalShare(this.all.functions);
		/** The same for its part of all taken branches. */
		this.selectedBranchShare = totalShare(this.branchSums);
		this.relative = packed.relative;
	}

	/** @param {Packed} packed @returns {any[]} */
	unpack({ keys, rows }) {
		const lists = keys.map(([, list]) => list && (list === "places" ? this.places : this.packed.strings));

		return rows.map(values => {
			/** @type {Record<string, unknown>} */
			const row = {};

			for (let i = 0; i < keys.length; i++) {
				const value = values[i], list = lists[i];

				row[keys[i][0]] = list && typeof value === "number" ? list[value] : value;
			}
			return row;
		});
	}

	/** A function is found by its name, its binary and any of its files. Made on first use. */
	searchTexts() {
		if (!this.texts) {
			const files = new Map(this.places.map(place => [place, new Set()]));

			for (const rows of Object.values(this.all))
				for (const row of rows)
					files.get(row.place)?.add(row.file);
			this.texts = new Map([...files].map(([place, names]) => [place,
				[place.name, ...[place.dso, ...names].map(baseName)].join(" ").toLowerCase()]));
		}
		return this.texts;
	}

	/** @param {string} query words that must match, or with a minus sign must not */
	select(query) {
		const texts = this.searchTexts();
		const terms = query.toLowerCase().split(/\s+/).filter(word => word && word !== "-")
			.map(word => ({ wanted: word[0] !== "-", word: word.replace(/^-/, "") }));
		/** @param {Row} row */
		const passes = row => terms.every(({ wanted, word }) => wanted === Boolean(
			texts.get(row.place)?.includes(word) || row.container?.toLowerCase().includes(word)));

		this.selected = {
			loops: this.all.loops.filter(passes),
			blocks: this.all.blocks.filter(passes),
			functions: this.all.functions.filter(passes),
			branches: this.all.branches.filter(passes),
		};
		this.selectedShare = totalShare(this.selected.functions);
		this.selectedBranchShare = totalShare(this.branchSums.filter(passes));
	}

	/**
	 * A share of the whole profile, as it is to be shown.
	 * @param {number} share
	 * @param {ViewName} [view]
	 */
	percent(share, view) {
		const whole = view === "branches" ? this.selectedBranchShare : this.selectedShare;

		return this.relative && whole ? share * 100 / whole : share;
	}

	/** @param {ViewName} [view] */
	shareTitle(view) {
		return view === "branches" ? "share" : this.packed.share_of;
	}
}
