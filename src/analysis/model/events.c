#include "analysis/model/events.h"

/* Without cycle counts: the instructions that a taken branch is worth, and their rate. */
#define BRANCH_INSTRUCTIONS 10
#define USUAL_IPC 2

double events_counted(const struct model *model, const struct run *run)
{
	const struct node *nodes = model->graph.nodes;
	double branches = 1;

	switch (model->evidence->stream->trigger) {
	case TRIGGER_CLOCK:
		return run_cycles(run) / model->ghz;
	case TRIGGER_CYCLES:
		return run_cycles(run);
	case TRIGGER_TAKEN_BRANCHES:
		return 1;
	case TRIGGER_BRANCHES:
		for (uint32_t node = run->first; node < run->last; node++)
			branches += nodes[node].flow == FLOW_CONDITIONAL;
		return nodes[run->last].instructions ? branches : 0;
	case TRIGGER_INSTRUCTIONS:
		return nodes[run->last].instructions ? model_block_size(model, run) : 0;
	default:
		return 0;
	}
}

double events_guessed(const struct model *model, double instructions)
{
	double cycles = (instructions + BRANCH_INSTRUCTIONS) / USUAL_IPC;

	switch (model->evidence->stream->trigger) {
	case TRIGGER_CLOCK:
		return cycles / model->ghz;
	case TRIGGER_CYCLES:
		return cycles;
	case TRIGGER_INSTRUCTIONS:
	case TRIGGER_OTHER:
		return instructions;
	default:
		return 1;
	}
}

void events_add(struct events *sum, const struct model *model, const struct run *run)
{
	double counted = events_counted(model, run);

	sum->flow += run->flow.value;
	sum->counted += run->flow.value * counted;
	sum->events += run->flow.value *
		       (counted ? counted : events_guessed(model, model_block_size(model, run)));
	if (counted)
		sum->sightings +=
			run->row && run->row->cycles ? (double)run->row->count : COUNTED_STRENGTH;
}
