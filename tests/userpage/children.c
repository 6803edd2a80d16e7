// SPDX-License-Identifier: GPL-2.0-only
/* What the user page of an inherited event says once children have had a part in it. */
#include <perfvet/check.h>
#include <perfvet/tally.h>
#include <perfvet/user_page.h>

#define ROUNDS 4
#define MOST_DETOURS 16

AREA(userpage);

CHECK(userpage, includes_exited_children, "The page has the count and times of exited children",
      .without = METER_SLOW)
{
	struct event *event = OPEN_HOME(meter, .inherit = 1, .read_format = FORMAT_TIMES);
	struct task *first = spawn(task_self()), *second = spawn_thread(task_self());
	struct reading reading;
	struct page_view view;

	work(1);
	task_work(first, 2);
	task_work(second, 4);
	task_exit(first);
	task_exit(second);
	event_disable(event);
	view = user_page_read(ring_map(event, 0)->page);
	reading = event_read(event);
	expect_ops(view.count, 7, "count in the page");
	expect_equal(view.enabled, reading.enabled, "time enabled in the page");
	expect_equal(view.running, reading.running, "time running in the page");
}

static void do_nothing(void *argument)
{
}

/* A swap on the way to the child and none on the way back leave the original event with it. */
static void leave_original_with(struct tally *tally, struct task *child, struct task *stranger)
{
	const struct turn detour[] = { { task_self(), do_nothing },
				       { child, do_nothing },
				       { stranger, do_nothing } };

	for (int i = 0; i < MOST_DETOURS && tally->at_home; i++) {
		task_take_turns(detour, ARRAY_SIZE(detour), 1);
		task_wait_asleep(child);
		tally_drain(tally);
	}
}

/*
 * A swap rewrites the page of the event that stays on the CPU, and that of the one that stays off.
 *
 *   monitor -> child -> stranger -> monitor    until the child has the original event
 *   monitor <-> child                          which then never runs
 */
CHECK(userpage, follows_the_event_to_a_child,
      "After a swap the page has the count of the sleeping child that holds its event",
      .with = METER_EXACT, .without = METER_SWAP_BLIND)
{
	struct task *stranger = spawn(task_self());
	struct tally *tally = TALLY(meter, home_cpu());
	struct task *child = spawn_clone(task_self());
	u64 judged = 0;

	for (u64 round = 1; round <= ROUNDS; round++) {
		u64 handovers, swaps;

		leave_original_with(tally, child, stranger);
		work(1);
		tally_drain(tally);
		handovers = tally->handovers;
		swaps = tally->swaps;
		task_work(child, 5);
		task_wait_asleep(child);
		tally_drain(tally);
		if (tally->at_home || tally->swaps - swaps != tally->handovers - handovers)
			continue;
		judged++;
		expect_ops(user_page_read(tally->ring->page).count, 5 * round,
			   "count in the page in round %llu", round);
	}
	observe(judged, "rounds that ended with a swap and the original event in the child");
	expect_ops(event_count(tally->event), 6 * ROUNDS, "total");
}
