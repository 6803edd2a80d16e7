/* SPDX-License-Identifier: GPL-2.0-only */
/* Interrupts and page faults, counted without perf. Each may add to an event's count. */
#ifndef PERFVET_DISTURBANCE_H
#define PERFVET_DISTURBANCE_H

#include <perfvet/base.h>

struct disturbance_mark {
	bool has_interrupts; /* a container may hide /proc/interrupts */
	u32 interrupts;
	u64 faults;
	u64 cpu_time;
	u64 time;
	u64 cost; /* nanoseconds that it took to make this mark */
};

/* For the calling thread, which is bound to that CPU. */
struct disturbance_mark disturbance_mark(int cpu);
/* The most that can have struck the thread between two marks. */
u64 disturbances_between(const struct disturbance_mark *from, const struct disturbance_mark *to);

#endif
