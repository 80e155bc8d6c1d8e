/* How many of the trigger's events (nanoseconds, cycles, branches) one pass over a block takes. */
#pragma once

#include "analysis/model/model.h"

/* The most windows that a count of the trigger's events in a block is worth. */
#define COUNTED_STRENGTH 100

/* 0 if they cannot be counted. */
double events_counted(const struct model *model, const struct run *run);
double events_guessed(const struct model *model, double instructions);

/* Sums over blocks, each times its flow. */
struct events {
	double flow, events, counted;
	double sightings; /* of blocks whose events are counted; not times anything */
};

void events_add(struct events *sum, const struct model *model, const struct run *run);
