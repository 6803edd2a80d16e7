/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Watches instruction events take turns. The work comes in equal slices, far shorter than a turn,
 * and every event is read after each. So in most slices an event had its counter throughout, or
 * not at all, and its count must be the slice's or zero: no assumption about rates is needed.
 */
#ifndef PERFVET_TESTS_ROTATION_H
#define PERFVET_TESTS_ROTATION_H

#include <perfvet/check.h>
#include <perfvet/counter_group.h>
#include <perfvet/sysfile.h>

/* Slow instructions, so that few of them fill the time that the turns take. */
#define SLICE_WORKLOAD "fp.div.scalar.f64"
#define MOST_SLICE_OPS 131072
#define FEWEST_SLICE_OPS 4096
#define SLICES_IN_A_TURN 6
/* The most instructions that it takes to read one event and to note what it read. */
#define READ_INSTRUCTIONS 800
/* The default interval is one tick, and the slowest tick is this long. */
#define LONGEST_TICK_MS 10
/* A busy machine may switch the task out just when the rotation is due. */
#define PATIENCE_IN_CYCLES 10
#define MAX_WATCHED (READING_MAX_MEMBERS + 8)

struct watched {
	struct event *event;
	u64 count, enabled, running; /* at the last reading */
	bool ran_throughout;	     /* in the last slice */

	/* Slices, by what the times say of them. */
	u64 running_slices, idle_slices;
	/* Slices that break a rule. */
	u64 overruns;	  /* ran for longer than it was enabled, or a value went back */
	u64 counted_idle; /* counted with no running time */
	u64 miscounted;	  /* ran throughout, but did not count the slice */
	u64 running_time; /* of the running slices */
	u64 changing_slices, changing_time; /* neither running nor idle */
};

struct rotation {
	struct watched events[MAX_WATCHED];
	size_t count;
	u64 slices, slice_instructions;
	u64 deadline; /* on the thread's CPU clock */
};

static inline struct perf_event_attr timed_attr(struct perf_event_attr attr)
{
	attr.read_format |= FORMAT_TIMES;
	return meter_attr(&meter_instructions, attr);
}

#define OPEN_TIMED(leader, ...) \
	event_open(timed_attr((struct perf_event_attr){ __VA_ARGS__ }), SELF, ANY_CPU, leader)

/* How many instruction events can count at once, beside the NMI watchdog and its like. */
static inline size_t free_counters(void)
{
	const struct core_type *core = core_type_of(home_cpu()) ?: core_type_at(0);
	const struct model_event *event = model_event_named(cpu_model_generic(), "instructions");
	struct counter_group copies = counter_group_open(core, event, COMPANY_COPIES);

	counter_group_close(&copies);
	return copies.count;
}

static u64 slice_ops = MOST_SLICE_OPS;

static inline void run_slice(void)
{
	static const struct workload *workload;

	workload = workload ?: workload_find(SLICE_WORKLOAD);
	workload_run(workload, slice_ops);
}

/* Whether an event with these flags gets a counter while it has no rival of perfvet's. */
static inline bool runs_unrivalled(struct perf_event_attr attr)
{
	struct event *event = event_open(timed_attr(attr), SELF, ANY_CPU, NULL);
	bool ran;

	run_slice();
	ran = event_read(event).running;
	event_close(event);
	return ran;
}

static inline struct watched *watch(struct rotation *rotation, struct event *event)
{
	rotation->events[rotation->count].event = event;
	return &rotation->events[rotation->count++];
}

static inline u64 turn_length(void)
{
	const struct core_type *core = core_type_of(home_cpu()) ?: core_type_at(0);
	s64 interval = LONGEST_TICK_MS;

	sysfile_number(&interval, "/sys/bus/event_source/devices/%s/perf_event_mux_interval_ms",
		       core->pmu);
	return MAX(interval, 1) * MILLISECOND;
}

static inline u64 cpu_time(void)
{
	return clock_read(CLOCK_THREAD_CPUTIME_ID);
}

/* A slow core gets smaller slices. */
static inline void fit_slices_into_turns(void)
{
	u64 longest = turn_length() / SLICES_IN_A_TURN;

	for (; slice_ops > FEWEST_SLICE_OPS; slice_ops /= 2) {
		u64 start = cpu_time();

		run_slice();
		if (cpu_time() - start <= longest)
			break;
	}
}

static inline void rotation_prepare(struct rotation *rotation)
{
	fit_slices_into_turns();
	rotation->slice_instructions =
		workload_manifest(workload_find(SLICE_WORKLOAD), slice_ops).instructions;
	/* Events that watch a whole CPU come before a task's, and may leave it nothing. */
	if (!runs_unrivalled((struct perf_event_attr){}))
		unavailable("no free counter", "stop other users of the PMU");
}

/* Reading the events, and an interrupt at most every microsecond. */
static inline u64 slice_overhead(const struct rotation *rotation, u64 slices, u64 time)
{
	return slices * (rotation->count + 1) * READ_INSTRUCTIONS + time / MICROSECOND;
}

static inline void note_slice(const struct rotation *rotation, struct watched *watched, bool judge)
{
	struct reading now = event_read(watched->event);
	s64 count = now.members[0].value - watched->count, work = rotation->slice_instructions;
	s64 enabled = now.enabled - watched->enabled, running = now.running - watched->running;

	watched->count += count;
	watched->enabled = now.enabled;
	watched->running = now.running;
	if (!judge)
		return;
	watched->ran_throughout = enabled > 0 && running == enabled;
	watched->overruns += count < 0 || running < 0 || running > enabled;
	if (watched->ran_throughout) {
		watched->running_slices++;
		watched->running_time += enabled;
		watched->miscounted +=
			count < work || count > work + (s64)slice_overhead(rotation, 1, enabled);
	} else if (enabled > 0 && !running) {
		watched->idle_slices++;
		watched->counted_idle += count > 0;
	} else {
		watched->changing_slices++;
		watched->changing_time += enabled;
	}
}

/* Takes the readings from which the first slice is measured. */
static inline void rotation_start(struct rotation *rotation)
{
	rotation->deadline = cpu_time() + PATIENCE_IN_CYCLES * rotation->count * turn_length();
	for (size_t i = 0; i < rotation->count; i++)
		note_slice(rotation, &rotation->events[i], false);
}

/* Runs one more slice. False once the events have had all the time that they can need. */
static inline bool rotation_step(struct rotation *rotation)
{
	if (!rotation->deadline)
		rotation_start(rotation);
	run_slice();
	for (size_t i = 0; i < rotation->count; i++)
		note_slice(rotation, &rotation->events[i], true);
	rotation->slices++;
	return cpu_time() < rotation->deadline;
}

static inline bool has_taken_turns(const struct watched *watched)
{
	return watched->running_slices && watched->idle_slices;
}

/* Works until each event from the given one on has both had a counter and gone without. */
static inline void rotate_fully(struct rotation *rotation, size_t first)
{
	while (first < rotation->count && rotation_step(rotation))
		while (first < rotation->count && has_taken_turns(&rotation->events[first]))
			first++;
}

/* What holds for any event, whether it gets time or not. */
static inline void expect_consistent(const struct watched *watched, const char *name)
{
	expect_range(watched->running, RANGE(0, watched->enabled), "time running of %s", name);
	expect_equal(watched->overruns, 0, "slices of %s with impossible times", name);
	expect_equal(watched->counted_idle, 0, "slices that %s counted without running", name);
	expect_equal(watched->miscounted, 0, "slices that %s ran through and miscounted", name);
}

static inline void expect_turns(const struct watched *watched, const char *name)
{
	expect_at_least(watched->running_slices, 1, "slices in which %s had a counter", name);
	expect_at_least(watched->idle_slices, 1, "slices in which %s waited", name);
	expect_consistent(watched, name);
}

/* Events beyond those that fit. */
#define SURPLUS 3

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

static inline void add_rivals(struct rotation *rotation, size_t count)
{
	while (count--)
		watch(rotation, OPEN_TIMED(NULL));
}

static inline void expect_turns_from(const struct rotation *rotation, size_t first)
{
	for (size_t i = first; i < rotation->count; i++) {
		char name[32];

		snprintf(name, sizeof(name), "event %zu", i + 1);
		expect_turns(&rotation->events[i], name);
	}
}

/* Returns the leader, which is still disabled. */
static inline struct event *open_group(size_t size, bool pinned)
{
	struct event *leader = OPEN_TIMED(NULL, .disabled = 1, .pinned = pinned);

	while (--size)
		OPEN_TIMED(leader);
	return leader;
}

#endif
