// SPDX-License-Identifier: GPL-2.0-only
/* Puts events on counters as the kernel would, and turns the tasks' tallies into their counts. */
#include "standin.h"
#include <stdlib.h>
#include <sys/param.h>

/* Published runs saw about 300 interrupts in 2.3e8 instructions. */
#define INSTRUCTIONS_PER_INTERRUPT 750000
/* About a tick of a fast kernel. */
#define INSTRUCTIONS_PER_TURN 1000000

/* What the kernel's side of a system call, an interrupt or a fault retires. */
static const struct {
	struct class class;
	unsigned int count;
} kernel_entry[] = { { { PLAIN }, 160 }, { { TAKEN }, 40 }, { { INT_MOVE, 512, 64 }, 2 } };

uint64_t interrupts[CPU_SETSIZE];

/* What a task did between two calls of pmu_settle(). */
struct work {
	uint64_t tally[MAX_CLASSES];
	uint64_t instructions, system_calls, interruptions, time;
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

/* `share` is the part of the work that this turn covers. */
static void count_group(struct event *leader, const struct work *work, double share, bool running)
{
	int member = 0;

	for (struct event *event = leader; event; event = event->next_sibling, member++) {
		if (!event->enabled || !event->ours)
			continue;
		event->time_enabled += (uint64_t)(share * work->time);
		if (!running)
			continue;
		event->time_running += (uint64_t)(share * work->time);
		event->count +=
			share * count_of(event, work, fault_at(event->config, work->cpu, member));
	}
}

static bool wants_counters(const struct event *leader)
{
	if (leader->leader != leader || !leader->enabled || leader->evicted)
		return false;
	for (const struct event *event = leader; event; event = event->next_sibling)
		if (event->ours)
			return true;
	return false;
}

/*
 * The NMI watchdog comes first, then the pinned groups, then the others until one does not fit.
 * Returns the group that is to go to the back of the queue, or NULL if none had to wait.
 */
static struct event *count_turn(const struct task *task, const struct work *work, double share)
{
	struct counters free = empty_pmu();
	struct event *first = NULL;
	bool full = false;

	take_counter(&free, options.vendor->generic[PERF_COUNT_HW_CPU_CYCLES]);
	for (int pinned = 1; pinned >= 0; pinned--) {
		for (unsigned int index = 0; index < task->event_count; index++) {
			struct event *group = task->events[index];

			if (group->attr.pinned != pinned || !wants_counters(group))
				continue;
			if (group->cpu >= 0 && group->cpu != work->cpu) {
				count_group(group, work, share, false);
			} else if (pinned) {
				group->evicted = !place_group(&free, group);
				count_group(group, work, share, !group->evicted);
			} else {
				first = first ?: group;
				full = full || !place_group(&free, group);
				count_group(group, work, share, !full);
			}
		}
	}
	return full ? first : NULL;
}

static void count_work(struct task *task, const struct work *work)
{
	uint64_t left = work->instructions;

	do {
		uint64_t part = MIN(left, INSTRUCTIONS_PER_TURN - task->into_turn);
		struct event *first;

		/* Whole counts must stay whole, so work is cut up only where turns are taken. */
		if (!count_turn(task, work, 0))
			part = left;
		first = count_turn(task, work,
				   part == work->instructions ? 1 :
								(double)part / work->instructions);
		left -= part;
		task->into_turn = (task->into_turn + part) % INSTRUCTIONS_PER_TURN;
		if (first && part && !task->into_turn) {
			task_drop_event(task, first);
			task_add_event(task, first);
		}
	} while (left);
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
	if (stat.cpu_time > task->settled_time) {
		work.time = stat.cpu_time - task->settled_time;
		task->settled_time = stat.cpu_time;
	}
	for (task->until_interrupt -= work.instructions; task->until_interrupt < 0;
	     task->until_interrupt += random() % (2 * INSTRUCTIONS_PER_INTERRUPT)) {
		work.interruptions++;
		interrupts[work.cpu % CPU_SETSIZE]++;
	}
	count_work(task, &work);
}

void pmu_settle_event(const struct event *event)
{
	for (unsigned int index = 0; index < task_count; index++)
		if (task_has_event(tasks[index], event))
			pmu_settle(tasks[index]);
}

void pmu_attach(struct event *event, struct task *task)
{
	struct event *last = event->leader;

	if (task) {
		pmu_settle(task);
		task_add_event(task, event);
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
		task_drop_event(tasks[index], event);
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
			task_add_event(child, parent->events[index]);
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
			task_drop_event(task, event);
	}
}
