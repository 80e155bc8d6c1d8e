// The data that data.c writes into the page, once profile.js has unpacked it.

// Debian packages no types for d3.
declare const d3: any;

/** Unknown, exact, or [kind, value, low, high], where a lower bound has no interval. */
type Figure = null | number | [kind: number, value: number, low?: number, high?: number];

/** Rows as arrays. A value may be an index into the list that its key names. */
interface Packed {
	keys: [name: string, list?: "places" | "strings"][];
	rows: unknown[][];
}

/** A function, or the code of a binary that lies in no known function. */
interface Place {
	name: string | null;
	short_name: string | null;
	dso: string;
	is_function: boolean;
	/** In hex, since a kernel address does not fit a number. Offsets count from here. */
	base: string;
	listing?: Listing;
}

interface Row {
	place: Place;
	offset: number;
	file: string | null;
	line: number | null;
	container: string | null;
	core_type: string | null;
	share: Figure;
}

interface BlockRow extends Row {
	end: number;
	count: number;
	instructions: number | null;
	executions: Figure;
	avg_cycles: Figure;
	avg_ns: Figure;
	ipc: Figure;
	min_cycles: number | null;
	max_cycles: number | null;
	/** Bucket i counts 2^i to 2^(i+1) - 1 cycles. */
	histogram: number[] | null;
}

interface LoopRow extends Row {
	depth: number;
	first: number;
	last: number;
	trips: Figure;
	cycles_per_iteration: Figure;
	ns_per_iteration: Figure;
	entries_per_second: Figure;
	/** Bucket i is the share of visits with 2^i to 2^(i+1) - 1 trips. */
	trip_shares: number[] | null;
}

interface FunctionRow extends Row {
	comm: string | null;
	samples: number;
}

interface BranchRow extends Row {
	to_place: Place;
	to_offset: number;
	count: number;
	mispredicted_share: Figure;
	taken_share: Figure;
}

interface Frame {
	/** The index + 1 of its caller, or 0. */
	frame: number;
	place: Place;
}

/** The samples at one address under one chain of callers. */
interface Stack {
	place: Place;
	offset: number;
	/** The index + 1 of the innermost caller. */
	frame: number;
	weight: number;
}

interface Instruction {
	offset: number;
	text: string | null;
	count: number;
	file: string | null;
	line: number | null;
	share: Figure;
	executions: Figure;
	cycles: Figure;
	taken_share: Figure;
}

/** A taken branch within a function. */
interface Jump {
	offset: number;
	to: number;
	/** How often it is taken, in a unit common to the profile. */
	flow: number;
}

interface SourceLine {
	file: string;
	line: number;
	text: string;
}

interface Listing {
	place: Place;
	instructions: Packed;
	jumps: Packed;
	source: Packed;
}

type ViewName = "blocks" | "loops" | "functions" | "branches";

interface PackedProfile extends Record<ViewName, Packed> {
	headline: string;
	answer: string;
	findings: string;
	caveats: string;
	share_of: "time" | "executions";
	relative: boolean;
	/** The rows come in the order of --sort. */
	sorted: boolean;
	view: ViewName;
	/** The shares of each function's branches, added up. */
	branch_sums: Packed;
	frames: Packed;
	stacks: Packed;
	listings: Packed;
	places: Packed;
	strings: string[];
}
