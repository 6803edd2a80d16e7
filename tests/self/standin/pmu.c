// SPDX-License-Identifier: GPL-2.0-only
/* Puts events on counters as the kernel would, and turns the tasks' tallies into their counts. */
#include "standin.h"
#include <err.h>
#include <stdlib.h>
#include <string.h>

/* Published runs saw about 300 interrupts in 2.3e8 instructions. */
#define INSTRUCTIONS_PER_INTERRUPT 750000

/* What the kernel's side of a system call, an interrupt or a fault retires. */
static const struct {
	struct class class;
	unsigned int count;
} kernel_entry[] = { { { PLAIN }, 160 }, { { TAKEN }, 40 }, { { INT_MOVE, 512, 64 }, 2 } };

uint64_t interrupts[CPU_SETSIZE];

/* What a task did between two calls of pmu_settle(). */
struct work {
	uint64_t tally[MAX_CLASSES];
	uint64_t instructions, system_calls, interruptions;
	int cpu;
};

struct counters {
	unsigned int general;
	bool fixed_instructions, fixed_cycles; /* true if free */
	bool in_use, exclusive;
};

static struct counters empty_pmu(void)
{
	return (struct counters){ options.vendor->counters, options.vendor->fixed_counters,
				  options.vendor->fixed_counters };
}

static bool take_counter(struct counters *free, uint64_t config)
{
	unsigned int needed = (config & 0xff) == options.vendor->paired_event ? 2 : 1;

	if (free->fixed_instructions &&
	    config == options.vendor->generic[PERF_COUNT_HW_INSTRUCTIONS])
		free->fixed_instructions = false;
	else if (free->fixed_cycles && config == options.vendor->generic[PERF_COUNT_HW_CPU_CYCLES])
		free->fixed_cycles = false;
	else if (free->general >= needed)
		free->general -= needed;
	else
		return false;
	free->in_use = true;
	return true;
}

/* All of the group or nothing. */
static bool place_group(struct counters *free, const struct event *leader)
{
	struct counters after = *free;

	if (free->exclusive || (leader->attr.exclusive && free->in_use))
		return false;
	for (const struct event *event = leader; event; event = event->next_sibling)
		if (event->ours && event->enabled && !take_counter(&after, event->config))
			return false;
	after.exclusive = leader->attr.exclusive;
	*free = after;
	return true;
}

bool pmu_accepts(const struct event *leader, const struct event *event)
{
	struct counters free = empty_pmu();

	for (; leader; leader = leader->next_sibling)
		if (leader->ours)
			take_counter(&free, leader->config);
	return take_counter(&free, event->config);
}

static double count_of(const struct event *event, const struct work *work,
		       const struct fault *counter)
{
	uint64_t entries = work->system_calls + work->interruptions;
	double count = 0;

	if (!event->attr.exclude_user) {
		for (unsigned int slot = 0; slot < class_count; slot++)
			if (work->tally[slot])
				count += work->tally[slot] *
					 counter->weigh(event->config, classes[slot]);
		count += work->interruptions *
			 counter->weigh(event->config, (struct class){ INTERRUPTION });
	}
	if (!event->attr.exclude_kernel)
		for (size_t part = 0; part < ARRAY_SIZE(kernel_entry); part++)
			count += entries * kernel_entry[part].count *
				 counter->weigh(event->config, kernel_entry[part].class);
	return counter->ceiling && count > counter->ceiling ? counter->ceiling : count;
}

static void count_group(struct event *leader, const struct work *work, double share)
{
	int member = 0;

	for (struct event *event = leader; event; event = event->next_sibling, member++) {
		if (!event->enabled)
			continue;
		event->enabled_work += work->instructions;
		event->running_work += work->instructions * share;
		if (event->ours)
			event->count +=
				share *
				count_of(event, work, fault_at(event->config, work->cpu, member));
	}
}

static bool wants_counters(const struct event *leader, int cpu)
{
	if (leader->leader != leader || !leader->enabled || leader->evicted ||
	    (leader->cpu >= 0 && leader->cpu != cpu))
		return false;
	for (const struct event *event = leader; event; event = event->next_sibling)
		if (event->ours)
			return true;
	return false;
}

/*
 * The NMI watchdog comes first, then pinned groups. The others get the share of the work that
 * they would have over one full rotation.
 */
static void count_work(const struct task *task, const struct work *work)
{
	struct event *flexible[MAX_TASK_EVENTS];
	unsigned int turns[MAX_TASK_EVENTS] = {}, groups = 0;
	struct counters free = empty_pmu();

	take_counter(&free, options.vendor->generic[PERF_COUNT_HW_CPU_CYCLES]);
	for (unsigned int index = 0; index < task->event_count; index++) {
		struct event *event = task->events[index];

		if (!wants_counters(event, work->cpu))
			continue;
		if (!event->attr.pinned)
			flexible[groups++] = event;
		else if (place_group(&free, event))
			count_group(event, work, 1);
		else
			event->evicted = true;
	}
	for (unsigned int first = 0; first < groups; first++) {
		struct counters left = free;

		for (unsigned int next = first;
		     next < first + groups && place_group(&left, flexible[next % groups]); next++)
			turns[next % groups]++;
	}
	for (unsigned int group = 0; group < groups; group++)
		count_group(flexible[group], work, (double)turns[group] / groups);
}

void pmu_settle(struct task *task)
{
	struct tracee_stat stat = tracee_stat(task->tid);
	struct work work = { .cpu = stat.cpu };

	for (unsigned int slot = 0; slot < class_count; slot++) {
		work.tally[slot] = task->memory->tally[slot] - task->settled[slot];
		task->settled[slot] += work.tally[slot];
		if (classes[slot].kind == SYSTEM_CALL)
			work.system_calls += work.tally[slot];
		if (classes[slot].kind != MISPREDICTION)
			work.instructions += work.tally[slot];
	}
	if (stat.minor_faults > task->settled_faults) {
		work.interruptions = stat.minor_faults - task->settled_faults;
		task->settled_faults = stat.minor_faults;
	}
	for (task->until_interrupt -= work.instructions; task->until_interrupt < 0;
	     task->until_interrupt += random() % (2 * INSTRUCTIONS_PER_INTERRUPT)) {
		work.interruptions++;
		interrupts[work.cpu % CPU_SETSIZE]++;
	}
	count_work(task, &work);
}

static int position(const struct task *task, const struct event *event)
{
	for (unsigned int index = 0; index < task->event_count; index++)
		if (task->events[index] == event)
			return index;
	return -1;
}

void pmu_settle_event(const struct event *event)
{
	for (unsigned int index = 0; index < task_count; index++)
		if (position(tasks[index], event) >= 0)
			pmu_settle(tasks[index]);
}

static void add_event(struct task *task, struct event *event)
{
	if (task->event_count == MAX_TASK_EVENTS)
		errx(TOOL_FAILED, "more than %d events on one task", MAX_TASK_EVENTS);
	task->events[task->event_count++] = event;
}

static void remove_event(struct task *task, int index)
{
	if (index >= 0)
		memmove(&task->events[index], &task->events[index + 1],
			(--task->event_count - index) * sizeof(struct event *));
}

void pmu_attach(struct event *event, struct task *task)
{
	struct event *last = event->leader;

	if (task) {
		pmu_settle(task);
		add_event(task, event);
	}
	while (last->next_sibling)
		last = last->next_sibling;
	if (last != event)
		last->next_sibling = event;
}

void pmu_release(struct event *event)
{
	if (!event || --event->references)
		return;
	pmu_settle_event(event);
	for (unsigned int index = 0; index < task_count; index++)
		remove_event(tasks[index], position(tasks[index], event));
	for (struct event *member = event->leader; member; member = member->next_sibling)
		if (member->next_sibling == event)
			member->next_sibling = event->next_sibling;
	/* A leader's siblings go on alone. */
	while (event->leader == event && event->next_sibling) {
		struct event *sibling = event->next_sibling;

		event->next_sibling = sibling->next_sibling;
		sibling->leader = sibling;
		sibling->next_sibling = NULL;
	}
	free(event);
}

void pmu_inherit(const struct task *parent, struct task *child, bool thread)
{
	for (unsigned int index = 0; index < parent->event_count; index++) {
		const struct perf_event_attr *attr = &parent->events[index]->leader->attr;

		if (attr->inherit && (thread || !attr->inherit_thread))
			add_event(child, parent->events[index]);
	}
}

void pmu_exec(struct task *task)
{
	pmu_settle(task);
	for (int index = task->event_count - 1; index >= 0; index--) {
		struct event *event = task->events[index];

		event->enabled |= event->attr.enable_on_exec;
		event->attr.enable_on_exec = 0;
		if (event->attr.remove_on_exec)
			remove_event(task, index);
	}
}
