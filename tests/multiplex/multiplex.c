// SPDX-License-Identifier: GPL-2.0-only
/* More events than counters, on purpose. */
#include "rotation.h"
#include <errno.h>
#include <math.h>
#include <perfvet/matrix.h>

/* Events beyond those that fit. */
#define SURPLUS 3
/* That each event must run through, for the changes at either end to matter little. */
#define SLICES_TO_SCALE 32

FIXTURE(multiplex)
{
	struct rotation rotation;
	size_t counters;
};

FIXTURE_SETUP(multiplex)
{
	self->counters = free_counters();
	rotation_prepare(&self->rotation);
}

FIXTURE_TEARDOWN(multiplex)
{
}

static void add_rivals(struct rotation *rotation, size_t count)
{
	while (count--)
		watch(rotation, OPEN_TIMED(NULL));
}

static void expect_turns_from(const struct rotation *rotation, size_t first)
{
	for (size_t i = first; i < rotation->count; i++) {
		char name[32];

		snprintf(name, sizeof(name), "event %zu", i + 1);
		expect_turns(&rotation->events[i], name);
	}
}

/* Returns the leader, which is still disabled. */
static struct event *open_group(size_t size, bool pinned)
{
	struct event *leader = OPEN_TIMED(NULL, .disabled = 1, .pinned = pinned);

	while (--size)
		OPEN_TIMED(leader);
	return leader;
}

CHECK(multiplex, every_event_gets_time, "Events take turns, and each counts just while it runs",
      .only = &meter_instructions)
{
	add_rivals(&self->rotation, self->counters + SURPLUS);
	rotate_fully(&self->rotation, 0);
	expect_turns_from(&self->rotation, 0);
}

/*
 * Scaling takes the rate to be even. It is off by as much as the slices that the event ran through
 * were slower or faster than the mean, and by up to the whole of each slice with a change in it.
 */
static struct range scaled_range(const struct rotation *rotation, const struct watched *watched,
				 u64 enabled, u64 running)
{
	double truth = rotation->slices * rotation->slice_instructions;
	double mean = (double)enabled / rotation->slices;
	double uneven = fabs(watched->running_slices * mean - watched->running_time);
	double changing = watched->changing_slices * mean + watched->changing_time;
	double error = truth * (uneven + changing) / running;
	double overhead = slice_overhead(
		rotation, watched->running_slices + watched->changing_slices, running);

	return RANGE(truth - error, truth + error + overhead * enabled / running + 1);
}

CHECK(multiplex, scaled_count_is_near_the_work, "count * enabled / running is about the work done",
      .only = &meter_instructions)
{
	struct rotation *rotation = &self->rotation;
	struct watched start[MAX_WATCHED];

	add_rivals(rotation, MIN(2 * self->counters, MAX_WATCHED));
	rotation_start(rotation);
	memcpy(start, rotation->events, sizeof(start));
	for (size_t i = 0; i < rotation->count; i++)
		while (rotation->events[i].running_slices < SLICES_TO_SCALE &&
		       rotation_step(rotation))
			;
	for (size_t i = 0; i < rotation->count; i++) {
		const struct watched *end = &rotation->events[i];
		u64 enabled = end->enabled - start[i].enabled,
		    running = end->running - start[i].running;

		/* Without such a slice the range would rest on nothing. */
		if (!expect_at_least(end->running_slices, 1, "slices that event %zu ran through",
				     i + 1)
			     ->ok)
			continue;
		expect_range((double)(end->count - start[i].count) * enabled / running,
			     scaled_range(rotation, end, enabled, running),
			     "scaled count of event %zu", i + 1);
	}
}

CHECK(multiplex, group_takes_turns_as_one, "The members of a group come and go together",
      .only = &meter_instructions)
{
	struct rotation *rotation = &self->rotation;
	struct event *leader, *member;
	struct watched *first, *second;
	s64 interrupts;

	if (self->counters < 2)
		unavailable("too few free counters", "stop other users of the PMU");
	leader = OPEN_TIMED(NULL, .disabled = 1);
	member = OPEN_TIMED(leader);
	first = watch(rotation, leader);
	second = watch(rotation, member);
	event_enable(leader);
	add_rivals(rotation, self->counters);
	rotate_fully(rotation, 0);
	event_disable(leader);
	expect_turns(first, "the leader");
	expect_turns(second, "the member");
	expect_equal(event_read(member).running, event_read(leader).running,
		     "time running of the member");
	/* They start and stop in the kernel, but two counters may take an interrupt differently. */
	interrupts = first->running / MICROSECOND;
	expect_range(event_count(member) - event_count(leader), RANGE(-interrupts, interrupts),
		     "count of the member less the leader's");
}

CHECK(multiplex, pinned_event_keeps_its_counter, "A pinned event runs while the others take turns",
      .only = &meter_instructions)
{
	struct rotation *rotation = &self->rotation;
	struct watched *pinned = watch(rotation, NULL);

	if (self->counters < 2)
		unavailable("too few free counters", "stop other users of the PMU");
	add_rivals(rotation, self->counters + 1);
	/* It comes last, to a PMU that is full. */
	pinned->event = OPEN_TIMED(NULL, .pinned = 1);
	rotate_fully(rotation, 1);
	expect_equal(pinned->running_slices, rotation->slices,
		     "slices that the pinned event ran through");
	expect_consistent(pinned, "the pinned event");
	expect_turns_from(rotation, 1);
}

CHECK(multiplex, pinned_event_without_counter_reads_eof,
      "A pinned event that gets no counter reads end of file until it is enabled again",
      .only = &meter_instructions)
{
	struct event *hog = open_group(self->counters, true), *late;
	struct reading reading;

	event_enable(hog);
	late = OPEN_TIMED(NULL, .pinned = 1);
	run_slice();
	expect_true(!event_try_read(late, &reading) && !errno, "end of file from the late event");
	expect_at_least(event_count(hog), self->rotation.slice_instructions,
			"count of the first group");

	event_disable(hog);
	run_slice();
	expect_true(!event_try_read(late, &reading) && !errno,
		    "end of file once a counter is free");

	meters_restart();
	event_enable(late);
	work(1);
	expect_ops(event_count(late), 1, "count after ENABLE");
}

/* As a group for all counters is beside the NMI watchdog: accepted, and never run. */
CHECK(multiplex, blocked_group_starves_nobody, "A group that can never run does not stop the turns",
      .only = &meter_instructions)
{
	struct rotation *rotation = &self->rotation;
	struct watched *blocked, *behind;

	if (self->counters < 2)
		unavailable("too few free counters", "stop other users of the PMU");
	OPEN_TIMED(NULL, .pinned = 1);
	blocked = watch(rotation, open_group(self->counters, false));
	event_enable(blocked->event);
	behind = watch(rotation, OPEN_TIMED(NULL));
	while (rotation_step(rotation) && !behind->running_slices)
		;
	expect_at_least(behind->running_slices, 1, "slices in which the event behind it ran");
	expect_consistent(behind, "the event behind it");
	expect_equal(blocked->running, 0, "time running of the blocked group");
	expect_equal(blocked->count, 0, "count of the blocked group");
}

CHECK(multiplex, exclusive_event_runs_alone,
      "An exclusive event takes turns, and never has company", .only = &meter_instructions)
{
	struct rotation *rotation = &self->rotation;
	struct watched *exclusive, *plain;
	u64 together = 0;
	bool patient;

	if (!runs_unrivalled((struct perf_event_attr){ .exclusive = 1 }))
		unavailable("another event holds the PMU",
			    "turn the NMI watchdog off, and stop other users of the PMU");
	exclusive = watch(rotation, OPEN_TIMED(NULL, .exclusive = 1));
	plain = watch(rotation, OPEN_TIMED(NULL));
	do {
		patient = rotation_step(rotation);
		together += exclusive->ran_throughout && plain->ran_throughout;
	} while (patient && !together && !(has_taken_turns(exclusive) && has_taken_turns(plain)));
	expect_equal(together, 0, "slices in which both ran");
	expect_turns(exclusive, "the exclusive event");
	expect_turns(plain, "the other event");
}

/* Arm's counters have 32 bits, and so has the longest period of some x86 ones. */
CHECK(multiplex, counts_past_32_bits, "A count goes on past 2^32 with no read in between",
      .only = &meter_instructions, .level = LEVEL_FULL)
{
	const struct core_type *core = core_type_of(home_cpu()) ?: core_type_at(0);
	const struct model_event *event = model_event_named(cpu_model_generic(), "instructions");
	struct counter_group alone = counter_group_open(core, event, COMPANY_NONE);
	struct cell cell =
		cell_plan(event, workload_find("int.add.128.i32"), (1ULL << 32) + (1 << 26));
	struct measurement *count;

	cells_measure(&cell, 1, &alone, 0);
	count = expect_range(cell.growth, cell_expected(&cell), "count");
	if (!count->ok && cell.growth < cell.predicted.count.min - (1LL << 30))
		snprintf(count->looks_like, sizeof(count->looks_like),
			 "lost a wrap of the counter");
}
