/* The windows of one context, as far as sums can tell of them, while they are being weighed. */
#pragma once

#include "analysis/model/model.h"

/* The windows that began at one address, with the same block in progress. */
struct origin {
	uint32_t node;	 /* of the sampled address, or NO_INDEX */
	uint32_t anchor; /* a node, or NO_INDEX if the windows are empty */
	double count, weight;
	double relevance; /* from 0 to 1: how well they speak for all that passes the anchor */
	double entries;	  /* the weights of their sightings */
	double unit;	  /* the flow that a unit of those weights stands for */
};

struct sighting {
	uint32_t origin;
	uint32_t run; /* NO_INDEX for entries that are neither seen nor inferred */
	double count; /* 0 if inferred */
	double weight;
};

struct windows {
	struct model *model;
	struct origin *origins; /* one for each of the evidence's samples */
	uint32_t nr_origins;
	GArray *sightings; /* one for each of the evidence's pairs, then those inferred */
	double length;	   /* the mean number of entries in a window that did not end early */
	bool has_gaps;	   /* some pairs were not kept */
	struct table inferred_runs;
};

#define windows_for_each_sighting(sighting, windows)                                               \
	for (const struct sighting *sighting = (struct sighting *)(windows)->sightings->data;      \
	     sighting &&                                                                           \
	     sighting < (struct sighting *)(windows)->sightings->data + (windows)->sightings->len; \
	     sighting++)

static inline struct run *windows_run(const struct windows *windows, uint32_t index)
{
	return &g_array_index(windows->model->runs, struct run, index);
}

static inline uint32_t windows_origin_of(const struct windows *windows, const struct stop_row *stop)
{
	return windows->model->evidence->sample_positions[stop->sample - 1];
}

/* What windows that begin in an anchor's block are expected to stand for. */
struct prior {
	double flow;	 /* all of them together */
	double windows;	 /* how many equal ones they are worth; 0 if the node is no anchor */
	double strength; /* how many windows the expectation is worth */
};

/* Infers the rest of the windows that ended early, from the runs' present flows. */
void windows_complete(struct windows *windows);

/* Fills in the model's ties. */
void windows_find_ties(const struct windows *windows);

/* Corrects each node's expected flow until the windows reproduce their own starting points. */
void windows_balance(const struct windows *windows, struct prior *priors);
