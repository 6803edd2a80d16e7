// SPDX-License-Identifier: GPL-2.0-only
/*
 * inherit_stat would give each thread's count at its exit, but kernels lose those records and mix
 * the counts. A plain inherited total is right on all of them.
 */
#include "remainder.h"

#include <errno.h>
#include <perfvet/trouble.h>
#include <stdlib.h>
#include <sys/sysinfo.h>

struct total {
	struct gauge *gauge;
	pid_t tid; /* 0 for a cgroup */
	/*
	 * Tells when the thread's offspring are gone. The gauge cannot: an inherited event must be
	 * bound to a CPU to be mapped, and mapped to be polled.
	 */
	struct event *sentinel;
	bool orphaned;
};

static void add_total(struct remainder *remainder, struct gauge_place place, struct event *sentinel)
{
	const struct event_spec *refused;
	struct gauge *gauge = gauge_open(remainder->columns, place, &refused);

	if (gauge) {
		remainder->totals = reallocate(remainder->totals, remainder->total_count + 1,
					       sizeof(*remainder->totals));
		remainder->totals[remainder->total_count++] =
			(struct total){ gauge, place.is_cgroup ? 0 : place.tid, sentinel };
	} else if (!place.is_cgroup && errno != ESRCH) {
		event_spec_refused(refused, place.tid, errno);
	} else if (place.is_cgroup && errno != ENODEV && errno != ENOENT) {
		event_spec_refused(refused, 0, errno);
	} else {
		event_close(sentinel);
	}
}

static void attach_thread(void *remainder, const struct listed_thread *thread)
{
	struct perf_event_attr attr = software_attr(PERF_COUNT_SW_DUMMY);

	attr.inherit = attr.disabled = 1;
	add_total(remainder, (struct gauge_place){ .tid = thread->tid, .inherit = true },
		  event_try_open(attr, thread->tid, sched_getcpu(), NULL, 0));
}

static void close_total(struct total total)
{
	gauge_close(total.gauge);
	event_close(total.sentinel);
}

static void detach_all(void *context)
{
	struct remainder *remainder = context;

	while (remainder->total_count)
		close_total(remainder->totals[--remainder->total_count]);
}

static void attach_cgroup(struct remainder *remainder, const struct target *target)
{
	struct gauge_place place = { .tid = target->cgroup_fd, .is_cgroup = true };

	for (int cpus = get_nprocs_conf(); place.cpu < cpus; place.cpu++)
		add_total(remainder, place, NULL);
	if (!remainder->total_count)
		unavailable(format_text("perf cannot count the cgroup %s", target->cgroup),
			    "enable any controller in the root's cgroup.subtree_control; with "
			    "cgroup v1, give the folder under perf_event/");
}

struct remainder *remainder_open(const struct columns *columns, const struct target *target,
				 struct process_tree *tree)
{
	struct remainder *remainder = allocate(1, sizeof(*remainder));

	remainder->columns = columns;
	remainder->counted = allocate(columns->count, sizeof(struct cell));
	remainder->shown = allocate(columns->count, sizeof(struct cell));
	if (target->cgroup)
		attach_cgroup(remainder, target);
	else if (target->command)
		add_total(remainder,
			  (struct gauge_place){
				  .tid = target->pid, .inherit = true, .from_exec = true },
			  NULL);
	else
		process_tree_attach(tree,
				    &(struct attacher){ attach_thread, detach_all, remainder });
	return remainder;
}

void remainder_thread_ended(struct remainder *remainder, pid_t tid)
{
	for (size_t i = 0; i < remainder->total_count; i++)
		if (remainder->totals[i].tid == tid)
			remainder->totals[i].orphaned = true;
}

void remainder_read_totals(struct remainder *remainder)
{
	size_t kept = 0;

	for (size_t i = 0; i < remainder->total_count; i++) {
		struct total total = remainder->totals[i];
		bool ended = total.orphaned && total.sentinel && event_has_ended(total.sentinel);

		if (!total.tid || gauge_has_moved(total.gauge))
			gauge_take(total.gauge, remainder->counted);
		if (ended)
			close_total(total);
		else
			remainder->totals[kept++] = total;
	}
	remainder->total_count = kept;
}

void remainder_subtract(struct remainder *remainder, const struct cell *row)
{
	for (size_t i = 0; i < remainder->columns->count; i++) {
		remainder->shown[i].value += row[i].value;
		remainder->shown[i].scaled |= row[i].scaled;
	}
}

bool remainder_take(struct remainder *remainder, struct cell *row)
{
	bool any = false;

	for (size_t i = 0; i < remainder->columns->count; i++) {
		struct cell *counted = &remainder->counted[i], *shown = &remainder->shown[i];

		row[i] = (struct cell){ .scaled = counted->scaled || shown->scaled };
		if (counted->value > shown->value)
			row[i].value = counted->value - shown->value;
		row[i].unknown = counted->unknown && !row[i].value;
		counted->unknown = false;
		shown->value += row[i].value;
		any |= row[i].value != 0;
	}
	return any;
}
