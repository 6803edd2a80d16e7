// SPDX-License-Identifier: GPL-2.0-only
/* Multiplexing together with forks and with the user page. */
#include "rotation.h"
#include <perfvet/user_page.h>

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

/* The kernel holds the rotation still while it copies a task's events. */
CHECK(multiplex, turns_go_on_after_a_fork, "Events still take turns after their task has forked",
      .only = &meter_instructions)
{
	struct rotation *rotation = &self->rotation;

	for (size_t i = 0; i <= self->counters; i++)
		watch(rotation, OPEN_TIMED(NULL));
	task_exit(spawn(task_self()));
	rotate_fully(rotation, 0);
	expect_turns(&rotation->events[0], "the first event");
	expect_turns(&rotation->events[self->counters], "the last event");
}

/* Without this a reader of the page would scale by an old ratio. */
CHECK(multiplex, page_keeps_time_while_waiting,
      "The page's time enabled advances while its event has no counter",
      .only = &meter_instructions)
{
	struct event *hog = OPEN_TIMED(NULL, .disabled = 1, .pinned = 1), *waiting;
	struct reading before, after;
	struct page_view view;
	struct ring *ring;

	for (size_t i = 1; i < self->counters; i++)
		OPEN_TIMED(hog);
	event_enable(hog);
	waiting = OPEN_TIMED(NULL);
	ring = ring_map(waiting, 0);
	run_slice();
	before = event_read(waiting);
	task_reschedule();
	view = user_page_read(ring->page);
	after = event_read(waiting);
	if (after.running)
		unavailable("the free counters changed", "stop other users of the PMU");
	expect_range(view.enabled, RANGE(before.enabled, after.enabled),
		     "time enabled in the page");
	expect_equal(view.running, 0, "time running in the page");
	expect_equal(view.index, 0, "index");
}
