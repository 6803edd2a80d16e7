// SPDX-License-Identifier: GPL-2.0-only
#include "known.h"
#include "vocabulary.h"

#define LINES(...) ((const char *const[]){ __VA_ARGS__, NULL })

static bool is_low(const struct mismatch *mismatch)
{
	return mismatch->observed < mismatch->expected.min;
}

/* A count, a time or a number of samples that is there, but wrong. */
static bool is_amount(const struct mismatch *mismatch)
{
	return !mismatch->missing && !mismatch->unexpected &&
	       (mismatch->subject.quantity <= QUANTITY_WAITING ||
		mismatch->subject.quantity == QUANTITY_SAMPLES);
}

static const struct event_state *first_leader(const struct evidence *evidence)
{
	int leader = evidence->event->opening.leader;

	return leader == NONE ? evidence->event : &evidence->state->events[leader];
}

static bool no_exit_record(const struct evidence *evidence)
{
	struct subject subject = evidence->mismatch->subject;

	return subject.quantity == QUANTITY_RECORDS && is_low(evidence->mismatch) &&
	       !evidence->event->counters[subject.task].ended_by_exec;
}

/* The record of a child is missing, or the task that the event was opened on has written one. */
static bool swap_loses_exit_record(const struct evidence *evidence)
{
	struct subject subject = evidence->mismatch->subject;

	return subject.quantity == QUANTITY_RECORDS &&
	       (is_low(evidence->mismatch) || subject.task == evidence->event->opening.other);
}

static bool share_a_task(const struct event_state *a, const struct event_state *b)
{
	for_each_task(task)
		if (a->counters[task].exists && b->counters[task].exists)
			return true;
	return false;
}

static bool swap_mixes_events(const struct evidence *evidence)
{
	const struct event_state *event = evidence->event;

	if (!is_amount(evidence->mismatch) || !event->inherited ||
	    evidence->mismatch->subject.quantity == QUANTITY_SAMPLES)
		return false;
	for_each_event(id) {
		const struct event_state *other = &evidence->state->events[id];

		if (other != event && other->inherited && share_a_task(event, other) &&
		    (HAS(&event->opening, INHERIT_STAT) || HAS(&other->opening, INHERIT_STAT)))
			return true;
	}
	return false;
}

/* Siblings that have lost their leader are inherited in a new order, so two clones differ too. */
static bool swap_mixes_orphans(const struct evidence *evidence)
{
	for_each_event(id) {
		const struct event_state *event = &evidence->state->events[id];

		if (event->inherited && event->opening.leader != NONE && event->leader == id)
			return swap_mixes_events(evidence);
	}
	return false;
}

static bool swap_disarms_exec(const struct evidence *evidence)
{
	return is_amount(evidence->mismatch) && evidence->event->inherited &&
	       (HAS(&evidence->event->opening, ENABLE_ON_EXEC) ||
		HAS(&first_leader(evidence)->opening, ENABLE_ON_EXEC));
}

/* The flag was used up in a task where the event was on already. */
static bool exec_found_it_on(const struct evidence *evidence, int id)
{
	struct reference state;

	reference_start(&state);
	for (int i = 0; i < evidence->mismatch->subject.step; i++) {
		const struct step *step = &evidence->scenario->steps[i];
		const struct counter *counter = &state.events[id].counters[step->task];

		if (step->verb == VERB_EXEC && counter->armed != NO && counter->on != NO)
			return true;
		reference_step(&state, step, 0);
	}
	return false;
}

static bool swap_trades_exec_flag(const struct evidence *evidence)
{
	return swap_disarms_exec(evidence) &&
	       (exec_found_it_on(evidence, evidence->mismatch->subject.event) ||
		exec_found_it_on(evidence, first_leader(evidence)->opening.event));
}

static bool swap_removes_original(const struct evidence *evidence)
{
	const struct event_state *event = evidence->event;

	for_each_task(task)
		if (event->inherited && event->counters[task].ended_by_exec)
			return evidence->mismatch->subject.quantity != QUANTITY_RECORDS;
	return false;
}

static bool is_time_enabled(const struct mismatch *mismatch)
{
	return is_amount(mismatch) && (mismatch->subject.quantity == QUANTITY_ENABLED ||
				       mismatch->subject.quantity == QUANTITY_WAITING);
}

static bool swap_moves_enabled_time(const struct evidence *evidence)
{
	return is_time_enabled(evidence->mismatch) && evidence->mismatch->subject.task != NONE &&
	       (evidence->event->opening.cpu || evidence->state->migrated);
}

static bool orphan_gains_time(const struct evidence *evidence)
{
	return is_time_enabled(evidence->mismatch) && !is_low(evidence->mismatch) &&
	       first_leader(evidence)->closed;
}

static enum source pmu_of(const struct event_state *event)
{
	enum source source = event->opening.source;

	return source_meters[source]->traits & METER_DEBUG_REGISTER ? SOURCE_BREAKPOINT : source;
}

static bool sibling_starts_late(const struct evidence *evidence)
{
	const struct mismatch *mismatch = evidence->mismatch;

	return is_amount(mismatch) &&
	       (is_low(mismatch) || mismatch->subject.quantity == QUANTITY_WAITING) &&
	       pmu_of(evidence->event) != pmu_of(first_leader(evidence));
}

static bool misses_uprobe_hits(const struct evidence *evidence)
{
	struct subject subject = evidence->mismatch->subject;

	return (subject.quantity == QUANTITY_COUNT || subject.quantity == QUANTITY_SAMPLES) &&
	       is_low(evidence->mismatch) && evidence->event->opening.source == SOURCE_UPROBE;
}

static bool swap_loses_uprobe_hits(const struct evidence *evidence)
{
	return misses_uprobe_hits(evidence) && evidence->event->inherited;
}

static bool uprobe_waits_for_exec(const struct evidence *evidence)
{
	return misses_uprobe_hits(evidence) && HAS(&evidence->event->opening, ENABLE_ON_EXEC);
}

/* clang-format off */
static const struct known knowns[] = {
	{ &defect_no_exit_record, no_exit_record, 0, LINES(
		"root: open e dummy cpu=0 inherit inherit_stat buffer",
		"root: fork child no_swap",
		"child: exit",
		"root: drain e") },
	{ &defect_swap_loses_exit_record, swap_loses_exit_record, CONTROL_NO_PARENT_SWAPS, LINES(
		"root: open e dummy cpu=0 inherit inherit_stat buffer",
		"root: fork child",
		"child: exit",
		"root: drain e") },
	{ &defect_swap_mixes_events, swap_mixes_events, CONTROL_NO_PARENT_SWAPS, LINES(
		"root: open e watchpoint0 inherit inherit_stat",
		"root: open idle dummy inherit inherit_stat pinned",
		"root: fork child",
		"child: work watchpoint0 1",
		"root: read e") },
	{ &defect_swap_disarms_exec, swap_disarms_exec, CONTROL_NO_PARENT_SWAPS, LINES(
		"root: open e watchpoint0 disabled inherit enable_on_exec",
		"root: fork first",
		"first: exec",
		"root: fork second no_swap",
		"second: exec",
		"second: work watchpoint0 1",
		"root: read e") },
	{ &defect_sibling_starts_late, sibling_starts_late, CONTROL_RESCHEDULE, LINES(
		"root: open leader dummy",
		"root: open e watchpoint0 leader=leader",
		"root: work watchpoint0 1",
		"root: read e") },
	{ &defect_swap_loses_uprobe_hits, swap_loses_uprobe_hits, CONTROL_NO_SWAPS, LINES(
		"root: open e uprobe inherit",
		"root: fork child",
		"child: work uprobe 1",
		"root: work uprobe 1",
		"root: read e") },
	{ &defect_swap_mixes_events, swap_mixes_orphans, CONTROL_NO_SWAPS, LINES(
		"root: open leader watchpoint1 inherit",
		"root: open e watchpoint0 leader=leader inherit inherit_stat",
		"root: open idle watchpoint2 inherit inherit_stat",
		"root: fork apart no_swap",
		"apart: fork child",
		"root: close leader",
		"child: fork grandchild",
		"child: work watchpoint0 1",
		"child: handover grandchild",
		"root: read e") },
	{ &defect_swap_trades_exec_flag, swap_trades_exec_flag, CONTROL_NO_SWAPS, LINES(
		"root: open e watchpoint0 inherit enable_on_exec",
		"root: fork apart no_swap",
		"apart: fork first",
		"first: fork second",
		"first: exec",
		"first: handover second",
		"root: disable e",
		"second: exec",
		"second: work watchpoint0 1",
		"root: read e") },
	{ &defect_swap_removes_original, swap_removes_original, CONTROL_NO_PARENT_SWAPS, LINES(
		"root: open e watchpoint0 inherit remove_on_exec",
		"root: fork child",
		"child: exec",
		"root: disable_all",
		"root: work watchpoint0 1",
		"root: read e") },
	{ &defect_swap_moves_enabled_time, swap_moves_enabled_time, CONTROL_NO_SWAPS, LINES(
		"root: open e dummy cpu=1 inherit inherit_stat remove_on_exec times buffer",
		"root: fork apart no_swap",
		"apart: fork first",
		"first: fork second",
		"second: work task_clock 1000",
		"first: handover second",
		"second: exec",
		"root: drain e") },
	{ &defect_orphan_gains_time, orphan_gains_time, CONTROL_READ_FIRST, LINES(
		"root: open leader dummy disabled",
		"root: open e dummy leader=leader times",
		"root: work task_clock 1000",
		"root: close leader",
		"root: read e") },
	{ &defect_uprobe_waits_for_exec, uprobe_waits_for_exec, CONTROL_PLAIN_UPROBES, LINES(
		"root: open e uprobe enable_on_exec",
		"root: work uprobe 1",
		"root: read e") },
};
/* clang-format on */

_Static_assert(ARRAY_SIZE(knowns) <= MAX_KNOWN, "raise MAX_KNOWN");

const struct known *known_at(int index)
{
	return index < (int)ARRAY_SIZE(knowns) ? &knowns[index] : NULL;
}

void control_apply(struct scenario *scenario, unsigned int controls)
{
	bool watched[SCENARIO_TASKS] = {};

	for (int i = 0; i < scenario->count; i++) {
		struct step *step = &scenario->steps[i];
		u32 flags = 0;

		if (step->verb == VERB_OPEN)
			watched[step->other] = true;
		if ((controls & CONTROL_PLAIN_UPROBES) && step->source == SOURCE_UPROBE)
			step->flags &= ~BIT(FLAG_ENABLE_ON_EXEC);
		if (controls & CONTROL_RESCHEDULE)
			flags |= BIT(FLAG_RESCHEDULE);
		if (controls & CONTROL_READ_FIRST)
			flags |= BIT(FLAG_READ_FIRST);
		if ((controls & CONTROL_NO_SWAPS) ||
		    ((controls & CONTROL_NO_PARENT_SWAPS) && watched[step->task]))
			flags |= BIT(FLAG_NO_SWAP);
		step->flags |= flags & verb_forms[step->verb].flags;
	}
}
