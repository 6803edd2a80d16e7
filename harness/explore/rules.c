// SPDX-License-Identifier: GPL-2.0-only
/* Which steps are documented, valid use of the interface. No other step is ever taken. */
#include "reference.h"
#include "vocabulary.h"

#define SHARED_BY_A_GROUP (BIT(FLAG_INHERIT) | BIT(FLAG_INHERIT_THREAD) | BIT(FLAG_REMOVE_ON_EXEC))

/* There are four such sources, as there are registers. QEMU reports only one hit for an address. */
static bool repeats_debug_register(const struct reference *state, enum source source)
{
	for_each_event(id)
		if (state->events[id].opened && state->events[id].opening.source == source)
			return source_meters[source]->traits & METER_DEBUG_REGISTER;
	return false;
}

static const char *object_to_attr(const struct step *step)
{
	if ((HAS(step, INHERIT_STAT) || HAS(step, INHERIT_THREAD)) && !HAS(step, INHERIT))
		return "inherit_stat and inherit_thread need inherit";
	if (HAS(step, ENABLE_ON_EXEC) && HAS(step, REMOVE_ON_EXEC))
		return "enable_on_exec and remove_on_exec exclude each other";
	if (HAS(step, BUFFER) && HAS(step, INHERIT) && step->cpu == NONE)
		return "an inherited event can have a buffer only with cpu=";
	if (step->amount && !HAS(step, BUFFER))
		return "period= needs buffer";
	if (step->amount && (step->source == SOURCE_TASK_CLOCK || step->source == SOURCE_DUMMY))
		return "task_clock and dummy give no exact number of samples";
	return NULL;
}

static const char *object_to_joining(const struct reference *state, const struct step *step)
{
	const struct event_state *leader = &state->events[step->leader];

	if (!event_is_open(leader))
		return "the leader is not open";
	if (leader->leader != step->leader)
		return "the leader is itself a sibling";
	if (leader->opening.other != step->other || leader->opening.cpu != step->cpu)
		return "a sibling must have its leader's task= and cpu=";
	if ((leader->opening.flags ^ step->flags) & SHARED_BY_A_GROUP)
		return "a group must agree on inherit, inherit_thread and remove_on_exec";
	if (HAS(step, PINNED))
		return "only a leader can be pinned";
	if (event_was_removed(leader))
		return "exec has removed the leader";
	if (leader->inherited)
		return "joining a group that has had children corrupts some kernels (CVE-2023-5717)";
	return NULL;
}

static const char *object_to_open(const struct reference *state, const struct step *step)
{
	if (state->events[step->event].opened)
		return "the event was opened before";
	if (!state->tasks[step->other].live)
		return "the task to watch has exited";
	if (repeats_debug_register(state, step->source))
		return "a scenario can open each watchpoint, and the breakpoint, only once";
	return object_to_attr(step) ?: step->leader == NONE ? NULL : object_to_joining(state, step);
}

static bool was_ever_grouped(const struct reference *state, int id)
{
	for_each_event(other)
		if (state->events[other].opened && state->events[other].opening.leader == id)
			return true;
	return state->events[id].opening.leader != NONE;
}

static const char *object_to_event_step(const struct reference *state, const struct step *step)
{
	const struct event_state *event = &state->events[step->event];
	bool on_group =
		step->verb == VERB_READ ? HAS(&event->opening, GROUP_READ) : HAS(step, GROUP);

	if (!event_is_open(event))
		return "the event is closed";
	if (step->verb == VERB_DRAIN && !HAS(&event->opening, BUFFER))
		return "the event has no buffer";
	if (on_group && event_was_removed(event) && was_ever_grouped(state, step->event))
		return "nothing says what is left of a group after remove_on_exec";
	return NULL;
}

static const char *object_to_exec(const struct reference *state, int execing)
{
	int process = state->tasks[execing].process;

	for_each_task(task)
		if (task != process && state->tasks[task].live &&
		    state->tasks[task].process == process)
			return "only a process with one thread can exec";
	return NULL;
}

const char *reference_objection(const struct reference *state, const struct step *step)
{
	if (!state->tasks[step->task].live)
		return "the task has exited";
	if (step->verb >= VERB_OPEN && step->task != ROOT)
		return "only root can act on events: it holds the descriptors";
	switch (step->verb) {
	case VERB_WORK:
		return step->source == SOURCE_DUMMY ? "no work moves dummy" : NULL;
	case VERB_FORK:
	case VERB_THREAD:
		return state->tasks[step->other].started ? "the task was started before" : NULL;
	case VERB_EXEC:
		return step->task == ROOT ? "root cannot exec" : object_to_exec(state, step->task);
	case VERB_EXIT:
		return step->task == ROOT ? "root cannot exit" : NULL;
	case VERB_HANDOVER:
		if (step->task == ROOT || step->other == ROOT || step->task == step->other)
			return "a handover is between two tasks other than root";
		return state->tasks[step->other].live ? NULL : "the other task has exited";
	case VERB_OPEN:
		return object_to_open(state, step);
	default:
		return step->event == NONE ? NULL : object_to_event_step(state, step);
	}
}

void scenario_prune(struct scenario *scenario, u64 ingredients)
{
	struct reference state;
	int kept = 0;

	reference_start(&state);
	for (int i = 0; i < scenario->count; i++) {
		struct step step = scenario->steps[i];

		if ((step_ingredients(&step) & ingredients) || reference_objection(&state, &step))
			continue;
		reference_step(&state, &step, 0);
		scenario->steps[kept++] = step;
	}
	scenario->count = kept;
}
