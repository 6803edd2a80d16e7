// SPDX-License-Identifier: GPL-2.0-only
/* On a direct switch between cloned contexts the kernel swaps them. No total may notice. */
#include <perfvet/check.h>
#include <perfvet/tally.h>

#define ROUNDS 8

AREA(inherit);

/*
 *   monitor <-+
 *      |      |  one CPU, taking turns
 *    child <--+
 */
static u64 total_of_turns(const struct meter *meter, struct task *(*start)(struct task *parent))
{
	struct event *event;
	struct task *child;
	u64 total;

	meters_restart();
	event = OPEN(meter, .inherit = 1);
	child = start(task_self());
	take_turns(task_self(), 1, child, 2, ROUNDS);
	task_exit(child);
	total = event_count(event);
	event_close(event);
	return total;
}

CHECK(inherit, total_survives_swaps, "A parent and its child take turns, and the total is right")
{
	u64 total = total_of_turns(meter, task_fork);

	excuse(expect_ops(total, 3 * ROUNDS, "total"), &defect_swap_loses_uprobe_hits,
	       meter == &meter_uprobe && total < 3 * ROUNDS);
	control(true);
	expect_ops(total_of_turns(meter, spawn), 3 * ROUNDS, "total with swaps blocked");
}

/* If their contexts were swapped, the wrong task would count for the event. */
CHECK(inherit, own_event_stays_with_its_task, "A clone that gets an event of its own keeps it",
      .without = METER_SWAP_BLIND)
{
	struct event *inherited = OPEN(BUSY_COMPANION, .inherit = 1), *own;
	struct task *root = spawn(task_self()), *a = spawn_clone(root), *b = spawn_clone(root);

	take_turns_on(BUSY_COMPANION, a, 1, b, 2, ROUNDS);
	own = OPEN_ON(a, meter);
	take_turns(a, 1, b, 2, ROUNDS / 2);
	take_turns(root, 2, a, 1, ROUNDS / 2);
	expect_ops(event_count(own), ROUNDS, "count of the task's own event");
	expect_equal(event_count(inherited), 3 * ROUNDS, "total of the inherited event");
}

CHECK(inherit, later_event_stays_with_the_parent,
      "A child from before an open never takes the event", .without = METER_SWAP_BLIND)
{
	struct event *inherited = OPEN(BUSY_COMPANION, .inherit = 1), *later;
	struct task *root = spawn(task_self()), *earlier = spawn_clone(root), *younger;

	later = OPEN_ON(root, meter, .inherit = 1);
	younger = spawn_clone(root);
	take_turns(root, 1, earlier, 3, ROUNDS / 2);
	take_turns(younger, 1, earlier, 3, ROUNDS / 2);
	expect_ops(event_count(later), ROUNDS, "total of the later event");
	expect_equal(event_count(inherited), 0, "total of the first event");
}

/*
 * If the parent holds the original context at the open, only a generation number tells it from the
 * child's afterwards. Earlier swaps decide who holds it, so both ways are tried.
 */
CHECK(inherit, later_event_stays_with_the_opener,
      "A new event ends the swaps, whichever context its task holds", .without = METER_SWAP_BLIND)
{
	OPEN(&meter_dummy, .inherit = 1);
	for (int attempt = 0; attempt < 6; attempt++) {
		struct task *earlier = spawn_clone(task_self());
		struct event *later;

		for (int trades = 0; trades < attempt % 3; trades++)
			try_trading_contexts(earlier);
		meters_restart();
		later = OPEN(meter);
		take_turns(task_self(), 1, earlier, 2, 2);
		expect_ops(event_count(later), 2, "count of the later event");
		event_close(later);
		task_exit(earlier);
	}
}

CHECK(inherit, exec_enables_only_its_own_clone, "After one clone's exec, its sibling is still off",
      .without = METER_SWAP_BLIND)
{
	struct event *event = OPEN(meter, .inherit = 1, .disabled = 1, .enable_on_exec = 1);
	struct task *root = spawn(task_self()), *a = spawn_clone(root), *b = spawn_clone(root);

	task_exec(a);
	take_turns(a, 2, b, 1, ROUNDS);
	expect_ops(event_count(event), 2 * ROUNDS, "total");
}
