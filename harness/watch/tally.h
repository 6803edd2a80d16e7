/* SPDX-License-Identifier: GPL-2.0-only */
/* A counter for each column, on one thread or on one CPU of a cgroup. */
#ifndef PERFVET_TALLY_H
#define PERFVET_TALLY_H

#include "columns.h"

struct cell {
	u64 value;
	bool scaled;
	bool unknown; /* the event got no counter while the thread ran */
};

struct tally_place {
	pid_t tid; /* or the descriptor of a cgroup */
	bool is_cgroup;
	int cpu; /* for a cgroup */
	bool inherit;
	bool from_exec;
};

struct tally;

/* NULL with errno and *refused set if the kernel refuses. */
struct tally *tally_open(const struct columns *columns, struct tally_place place,
			 const struct event_spec **refused);
void tally_close(struct tally *tally);

/* Whether anything has run since the last tally_take(). Costs one read. */
bool tally_has_moved(struct tally *tally);
/* Adds what was counted since the last call to the cells, one for each column. */
void tally_take(struct tally *tally, struct cell *cells);

/* Lets tally_has_ended() see through an inherited tally. `own` is on the same thread. */
void tally_anchor(struct tally *inherited, const struct tally *own);
/* Whether its thread, and all that inherited it, have exited. False if there is no telling. */
bool tally_has_ended(const struct tally *tally);

#endif
