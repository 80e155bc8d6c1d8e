// The tree behind the icicle chart: callers, then function, loops and block.

/** Loops and blocks with less than this part of the selection only widen their function. */
const LEAST_PART = 2e-4;

class TreeNode {
	/** @type {Map<unknown, TreeNode>} */
	children = new Map();
	/** Its share of the whole profile, without its children's. */
	own = 0;

	/**
	 * @param {"caller" | "function" | "loop" | "block"} kind
	 * @param {string} label
	 * @param {Row} [row]
	 */
	constructor(kind, label, row) {
		this.kind = kind;
		this.label = label;
		this.row = row;
	}

	/** @param {unknown} key @param {() => TreeNode} make */
	child(key, make) {
		const node = this.children.get(key) ?? make();

		this.children.set(key, node);
		return node;
	}
}

/**
 * Who called the code from first to last, by the samples there, or else by the whole function's.
 * @param {Stack[]} stacks the function's
 * @param {number} first
 * @param {number} last
 * @returns {[frame: number, part: number][]}
 */
function callersOf(stacks, first, last) {
	const inside = stacks.filter(stack => stack.offset >= first && stack.offset <= last);
	const evidence = inside.length ? inside : stacks;
	/** @param {Stack[]} some @returns {number} */
	const weight = some => some.reduce((sum, stack) => sum + stack.weight, 0);
	const total = weight(evidence);

	if (!total)
		return [[0, 1]];
	return [...groupBy(evidence, stack => stack.frame)]
		.map(([frame, some]) => [frame, weight(some) / total]);
}

class Tree {
	root = new TreeNode("caller", "all");
	/** @type {Map<number, TreeNode>} */
	frameNodes = new Map([[0, this.root]]);

	/** @param {Profile} profile */
	constructor(profile) {
		const least = profile.selectedShare * LEAST_PART;
		/** @template {Row} R @param {R[]} rows */
		const large = rows => groupBy(
			rows.filter(row => (figureValue(row.share) ?? 0) >= least), row => row.place);
		const loops = large(profile.selected.loops), blocks = large(profile.selected.blocks);

		this.profile = profile;
		for (const [place, rows] of groupBy(profile.selected.functions, row => row.place)) {
			if (totalShare(rows) >= least)
				this.addFunction(rows, loops.get(place) ?? [], blocks.get(place) ?? []);
			else
				this.root.own += totalShare(rows);
		}
	}

	/** @param {number} frame the index + 1 @returns {TreeNode} */
	frameNode(frame) {
		let node = this.frameNodes.get(frame);

		if (!node) {
			const { frame: caller, place } = this.profile.frames[frame - 1];

			node = this.frameNode(caller).child(place, () => new TreeNode("caller", placeText(place)));
			this.frameNodes.set(frame, node);
		}
		return node;
	}

	/** @param {number} frame @param {FunctionRow} row */
	functionNode(frame, row) {
		const node = this.frameNode(frame)
			.child(row.place, () => new TreeNode("function", placeText(row.place)));

		// It may have been met as a caller first.
		node.kind = "function";
		node.row = row;
		return node;
	}

	/**
	 * @param {FunctionRow[]} rows of one function
	 * @param {LoopRow[]} loops
	 * @param {BlockRow[]} blocks
	 */
	addFunction(rows, loops, blocks) {
		const stacks = this.profile.stacks.get(rows[0].place) ?? [];
		const share = totalShare(rows), inBlocks = totalShare(blocks);
		// The two are estimated apart, and the blocks must fit inside their function.
		const fit = Math.min(1, share / inBlocks);

		loops.sort((a, b) => a.depth - b.depth);
		for (const block of blocks) {
			const around = loopsAround(block, loops);

			for (const [frame, part] of callersOf(stacks, block.offset, block.end)) {
				const holder = around.reduce((node, loop) => node.child(loop, () =>
					new TreeNode("loop", loopLabel(loop), loop)),
					this.functionNode(frame, rows[0]));

				holder.child(block, () => new TreeNode("block", blockLabel(block), block))
					.own += totalShare([block]) * fit * part;
			}
		}
		for (const [frame, part] of callersOf(stacks, -Infinity, Infinity))
			this.functionNode(frame, rows[0]).own += Math.max(0, share - inBlocks) * part;
	}
}

/** @param {LoopRow} loop */
function loopLabel(loop) {
	const trips = loop.trips === null ? "" : `, ${figureText(loop.trips)} trips`;

	return `loop ${lineText(loop) || whereText(loop)}${trips}`;
}

/** @param {BlockRow} block */
function blockLabel(block) {
	return `${whereText(block).replace(/^.*\+/, "+")} ${lineText(block)}`.trim();
}

/**
 * The loops that hold most of a block, outermost first. A block may run into a loop, or out of it.
 * @param {BlockRow} block
 * @param {LoopRow[]} loops of its function, by depth
 */
function loopsAround(block, loops) {
	const middle = (block.offset + block.end) / 2;
	const holding = loops.filter(loop => loop.first <= middle && middle <= loop.last &&
		loop.container === block.container && loop.core_type === block.core_type);

	return holding.filter((loop, i) => loop.depth !== holding[i - 1]?.depth);
}
