// SPDX-License-Identifier: GPL-2.0-only
/* What each read and drain must give. Whatever is not claimed here must not appear. */
#include "reference.h"

static void claim(struct claims *claims, struct subject subject, enum quantity quantity,
		  struct range range)
{
	subject.quantity = quantity;
	claims->list[claims->count++] = (struct claim){ subject, range };
}

static void claim_times(struct claims *claims, struct subject subject, const struct tally *tally)
{
	claim(claims, subject, QUANTITY_ENABLED, tally->enabled);
	claim(claims, subject, QUANTITY_RUNNING, tally->running);
	claim(claims, subject, QUANTITY_WAITING, tally->waiting);
}

/* A group read, through any member, gives all members' counts and the leader's times. */
static void claim_read(struct claims *claims, const struct reference *state, struct subject read)
{
	const struct event_state *asked = &state->events[read.event];
	bool group = HAS(&asked->opening, GROUP_READ);
	int first = group ? asked->leader : read.event;

	for_each_event(id) {
		const struct event_state *event = &state->events[id];
		struct subject subject = { read.step, id, NONE };
		struct tally total;

		if (!event_is_open(event) || (group ? event->leader : id) != first)
			continue;
		total = event_total(event);
		claim(claims, subject, QUANTITY_COUNT, total.count);
		if (id == first && HAS(&asked->opening, TIMES))
			claim_times(claims, subject, &total);
	}
}

/* One READ record for each inherited counter that has ended, with that task's own values. */
static void claim_records(struct claims *claims, struct event_state *event, struct subject subject)
{
	for_each_task(task) {
		struct counter *counter = &event->counters[task];

		if (!counter->record_due)
			continue;
		counter->record_due = false;
		subject.task = task;
		claim(claims, subject, QUANTITY_RECORDS, (struct range){ 1, 1 });
		claim(claims, subject, QUANTITY_COUNT, counter->record.count);
		if (HAS(&event->opening, TIMES))
			claim_times(claims, subject, &counter->record);
	}
}

/*
 * One sample for each full period. Open: whether the tasks of an inherited event keep their
 * unfinished periods or pass them among each other.
 */
static void claim_samples(struct claims *claims, const struct event_state *event,
			  struct subject subject)
{
	s64 period = event->opening.amount, unfinished = 0;
	struct range hits = {};

	for_each_task(task) {
		const struct counter *counter = &event->counters[task];

		if (!counter->exists)
			continue;
		hits.min += counter->hits.min;
		hits.max += counter->hits.max;
		unfinished += period - 1;
		subject.task = task;
		claim(claims, subject, QUANTITY_SAMPLES,
		      (struct range){ period == 1 ? counter->hits.min : 0, counter->hits.max });
	}
	subject.task = NONE;
	claim(claims, subject, QUANTITY_SAMPLES,
	      (struct range){ howmany(MAX(hits.min - unfinished, 0), period), hits.max / period });
}

void reference_claims(const struct scenario *scenario, const s64 *durations, struct claims *claims)
{
	struct reference state;

	claims->count = 0;
	reference_start(&state);
	for (int i = 0; i < scenario->count; i++) {
		const struct step *step = &scenario->steps[i];
		struct subject subject = { i, step->event, NONE };

		reference_step(&state, step, durations ? durations[i] : NO_LIMIT);
		if (step->verb == VERB_READ)
			claim_read(claims, &state, subject);
		if (step->verb != VERB_DRAIN)
			continue;
		claim_records(claims, &state.events[step->event], subject);
		if (state.events[step->event].opening.amount)
			claim_samples(claims, &state.events[step->event], subject);
	}
}
