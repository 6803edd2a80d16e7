// SPDX-License-Identifier: GPL-2.0-only
/* An exec acts on the events of the task that makes it, whichever context that task then holds. */
#include <perfvet/check.h>
#include <sys/prctl.h>

/* Something may come between two tasks, and spare them the swap. */
#define TRIES 3
#define UNITS 8

AREA(inherit);

static void exec_other(void *other)
{
	task_exec(*(struct task **)other);
}

/*
 *   monitor --- root --- a --- b    a has made its exec, and switches directly to b for b's
 */
static void expect_own_flag(const struct meter *meter, struct task *(*start)(struct task *parent))
{
	struct event *event = OPEN(meter, .inherit = 1, .enable_on_exec = 1);
	struct task *root = spawn(task_self()), *a = start(root), *b = start(a);
	u64 count;

	task_exec(a);
	event_disable(event);
	task_run(a, exec_other, &b, sizeof(struct task *));
	task_work(b, UNITS);
	count = event_count(event);
	excuse(expect_ops(count, UNITS, "count after the second task's exec"),
	       &defect_swap_trades_exec_flag, !count);
	task_exit(b);
	task_exit(a);
	task_exit(root);
	event_close(event);
}

CHECK(inherit, exec_while_enabled_spares_other_clones,
      "An exec that finds the event on leaves enable_on_exec set in other tasks",
      .only = &meter_watchpoint)
{
	tasks_never_preempt();
	for (int i = 0; i < TRIES; i++)
		expect_own_flag(meter, spawn_clone);
	control(true);
	expect_own_flag(meter, spawn);
}

/* Removing an event also takes it from its owner, whom prctl() asks for it. */
static void expect_still_owned(const struct meter *meter,
			       struct task *(*start)(struct task *parent))
{
	struct event *event = OPEN(meter, .inherit = 1, .remove_on_exec = 1);
	u64 count;

	for (int i = 0; i < TRIES; i++)
		task_exec(start(task_self()));
	work(3);
	MUST(prctl(PR_TASK_PERF_EVENTS_DISABLE));
	work(UNITS);
	count = event_count(event);
	excuse(expect_ops(count, 3, "count after prctl() and more work"),
	       &defect_swap_removes_original, count == 3 + UNITS);
	event_close(event);
}

CHECK(inherit, remove_on_exec_spares_the_parent,
      "After a child's exec, prctl() still stops the parent's event", .only = &meter_watchpoint,
      .needs = { &feature_remove_on_exec })
{
	tasks_never_preempt();
	expect_still_owned(meter, spawn_clone);
	control(true);
	expect_still_owned(meter, spawn);
}
