/*
 * Without the code, calls and returns must still be told from jumps, or a function that is called
 * twice would close a loop. A call gives itself away: something branches to just behind it.
 */
#include "analysis/graph/points.h"

#define SHORTEST_CALL 2
#define LONGEST_CALL 8
#define SHORTEST_DIRECT_CALL 4
/* Where no symbol says how far a function goes, a longer branch is taken to leave it. */
#define LONGEST_JUMP 0x8000

/* Real recorders lose an entry now and then, so that a block seems to pass over a call. */
#define STRAY_PASSES 0.1

struct guess {
	const struct point *at;
	enum insn_flow *flows;
	uint32_t *targets; /* one of each source's */
	bool *is_called;
};

static bool is_entry(const struct point *point)
{
	return point->function && point->function->address == point->address;
}

static bool always_branches(const struct point *point)
{
	return point->passed < STRAY_PASSES * point->taken;
}

static bool is_far(const struct point *a, const struct point *b)
{
	return a->region != b->region ||
	       (!a->function &&
		MAX(a->address, b->address) - MIN(a->address, b->address) > LONGEST_JUMP);
}

/* Whether the link returns to just behind a call, which is then the point before its target. */
static bool is_return(const struct guess *guess, const struct link *link)
{
	uint32_t call = link->to - 1;

	if (!link->to || call == link->end || !always_branches(&guess->at[call]))
		return false;

	const struct point *from = &guess->at[link->end], *site = &guess->at[call];
	uint64_t length = site[1].address - site->address;
	uint32_t callee = guess->targets[call];

	if (!always_branches(from) || site->region != site[1].region || length < SHORTEST_CALL ||
	    length > LONGEST_CALL)
		return false;
	if (is_far(site, from) || is_far(site, &guess->at[callee]))
		return true;
	/* Nothing falls into a function, and it returns from somewhere after its entry. */
	if (callee > link->end || (callee && guess->at[callee - 1].passed))
		return false;
	if (site->function)
		return is_entry(&guess->at[callee]) && length >= SHORTEST_DIRECT_CALL;
	return call < callee || call > link->end || length >= SHORTEST_DIRECT_CALL;
}

static enum insn_flow flow_of_source(const struct guess *guess, uint32_t source)
{
	const struct point *from = &guess->at[source], *to = &guess->at[guess->targets[source]];

	if (from->passed)
		return FLOW_CONDITIONAL;
	if (guess->is_called[guess->targets[source]] && (!from->function || is_far(from, to)))
		return FLOW_CALL;
	if (!is_far(from, to) || is_cold_part(to->function) ||
	    (is_cold_part(from->function) && !is_entry(to)))
		return FLOW_INDIRECT_JUMP;
	return is_entry(to) ? FLOW_CALL : FLOW_RETURN;
}

enum insn_flow *points_guess_flows(const struct points *points)
{
	const struct link *links = points->links, *end = links + points->nr_links;
	g_autofree uint32_t *targets = g_new0(uint32_t, points->nr);
	g_autofree bool *is_called = g_new0(bool, points->nr);
	struct guess guess = { points->at, g_new0(enum insn_flow, points->nr), targets, is_called };

	for (const struct link *link = links; link < end; link++)
		if (link->end != NO_INDEX)
			targets[link->end] = link->to;
	for (const struct link *link = links; link < end; link++) {
		if (link->end == NO_INDEX || !is_return(&guess, link))
			continue;
		guess.flows[link->end] = FLOW_RETURN;
		guess.flows[link->to - 1] = FLOW_CALL;
		is_called[targets[link->to - 1]] = true;
	}
	for (uint32_t i = 0; i < points->nr; i++) {
		const struct point *point = &points->at[i];

		if (!point->taken)
			guess.flows[i] = point->passed ? FLOW_NEXT : FLOW_STOP;
		else if (guess.flows[i] == FLOW_NEXT)
			guess.flows[i] = flow_of_source(&guess, i);
	}
	return guess.flows;
}
