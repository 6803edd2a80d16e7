// SPDX-License-Identifier: GPL-2.0-only
/*
 * The events are never grouped. Adding a sibling to an inherited group while its task forks has
 * corrupted kernels, members of another PMU start late, and a large group never fits the PMU.
 */
#include "tally.h"

#include <errno.h>
#include <perfvet/ring.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

struct totals {
	u64 value, enabled, running;
};

struct counter {
	struct event *parts[EVENT_SPEC_PARTS];
	size_t part_count;
	struct totals taken;
};

struct tally {
	const struct columns *columns;
	struct tally_place place;
	struct counter *first; /* that has events */
	struct totals peeked;  /* what tally_has_moved() read from it */
	bool has_peeked;
	struct ring *anchor;
	struct counter counters[];
};

static bool open_counter(struct counter *counter, const struct event_spec *spec,
			 struct tally_place place)
{
	for (size_t i = 0; i < spec->part_count; i++) {
		struct perf_event_attr attr = spec->parts[i];
		struct event *event;

		attr.read_format = FORMAT_TIMES;
		attr.inherit = place.inherit;
		attr.disabled = attr.enable_on_exec = place.from_exec;
		event = place.is_cgroup ? event_try_open(attr, place.tid, place.cpu, NULL,
							 PERF_FLAG_PID_CGROUP) :
					  event_try_open(attr, place.tid, ANY_CPU, NULL, 0);
		if (event)
			counter->parts[counter->part_count++] = event;
		else if (!place.is_cgroup || !event_spec_is_hardware(spec) || errno != ENOENT)
			return false;
		/* Else the CPU is another kind of core. */
	}
	return true;
}

struct tally *tally_open(const struct columns *columns, struct tally_place place,
			 const struct event_spec **refused)
{
	struct tally *tally = allocate(1, sizeof(*tally) + columns->count * sizeof(struct counter));
	int error = ENOENT;

	tally->columns = columns;
	tally->place = place;
	for (size_t i = 0; i < columns->count; i++) {
		if (columns->specs[i].part_count)
			*refused = &columns->specs[i];
		if (!open_counter(&tally->counters[i], &columns->specs[i], place)) {
			error = errno;
			tally->first = NULL;
			break;
		}
		if (!tally->first && tally->counters[i].part_count)
			tally->first = &tally->counters[i];
	}
	if (tally->first)
		return tally;
	tally_close(tally);
	errno = error;
	return NULL;
}

void tally_close(struct tally *tally)
{
	for (size_t i = 0; i < tally->columns->count; i++)
		for (size_t part = 0; part < tally->counters[i].part_count; part++)
			event_close(tally->counters[i].parts[part]);
	if (tally->anchor)
		ring_unmap(tally->anchor);
	free(tally);
}

/* On a hybrid CPU all parts are enabled together, and each runs on its own kind of core. */
static struct totals read_counter(const struct counter *counter)
{
	struct totals sum = { .enabled = UINT64_MAX };

	for (size_t i = 0; i < counter->part_count; i++) {
		struct reading reading = event_read(counter->parts[i]);

		sum.value += reading.members[0].value;
		sum.running += reading.running;
		sum.enabled = MIN(sum.enabled, reading.enabled);
	}
	return sum;
}

/* The time that an event is enabled advances only while its tasks are on a CPU. */
bool tally_has_moved(struct tally *tally)
{
	const struct totals *taken = &tally->first->taken;

	tally->peeked = read_counter(tally->first);
	tally->has_peeked =
		tally->peeked.enabled != taken->enabled || tally->peeked.value != taken->value;
	return tally->has_peeked;
}

static u64 growth(u64 now, u64 before)
{
	return now > before ? now - before : 0;
}

/* False if the event did not run at all. */
static bool add_growth(struct cell *cell, struct totals now, struct totals before, bool scale)
{
	u64 value = growth(now.value, before.value);
	u64 enabled = growth(now.enabled, before.enabled);
	u64 running = growth(now.running, before.running);

	if (!scale || running >= enabled) {
		cell->value += value;
		return true;
	}
	cell->scaled = true;
	if (running)
		cell->value += (unsigned __int128)value * enabled / running;
	return running;
}

void tally_take(struct tally *tally, struct cell *cells)
{
	bool is_total = tally->place.inherit || tally->place.is_cgroup;

	for (size_t i = 0; i < tally->columns->count; i++) {
		struct counter *counter = &tally->counters[i];
		struct totals now;

		if (!counter->part_count)
			continue;
		now = counter == tally->first && tally->has_peeked ? tally->peeked :
								     read_counter(counter);
		if (!add_growth(&cells[i], now, counter->taken,
				event_spec_is_hardware(&tally->columns->specs[i]))) {
			cells[i].unknown = true;
			/* A total must not skip time: the next estimate covers this, too. */
			if (is_total)
				continue;
		}
		counter->taken = now;
	}
	tally->has_peeked = false;
}

/* Without a buffer, poll() reports POLLHUP for any event. */
static struct ring *map_user_page(const struct tally *tally)
{
	return ring_try_map(tally->first->parts[0], 0, PROT_READ);
}

/* An inherited event on all CPUs cannot be mapped, but it can borrow another's mapping. */
void tally_anchor(struct tally *inherited, const struct tally *own)
{
	struct ring *ring = inherited->anchor ? NULL : map_user_page(own);

	if (!ring)
		return;
	if (ioctl(inherited->first->parts[0]->fd, PERF_EVENT_IOC_SET_OUTPUT,
		  own->first->parts[0]->fd))
		ring_unmap(ring);
	else
		inherited->anchor = ring;
}

bool tally_has_ended(const struct tally *tally)
{
	struct pollfd event = { tally->first->parts[0]->fd };
	struct ring *ring = tally->place.inherit ? tally->anchor : map_user_page(tally);

	if (!ring)
		return false;
	poll(&event, 1, 0);
	if (ring != tally->anchor)
		ring_unmap(ring);
	return event.revents & POLLHUP;
}
