// SPDX-License-Identifier: GPL-2.0-only
/* A read of an inherited event must collect from children that are on a CPU just then. */
#include <perfvet/check.h>

AREA(inherit);

struct errand {
	struct work work;
	bool *worked, *released;
};

static void work_and_stay(void *argument)
{
	struct errand *errand = argument;

	work_do(&errand->work);
	__atomic_store_n(errand->worked, true, __ATOMIC_RELEASE);
	while (!__atomic_load_n(errand->released, __ATOMIC_ACQUIRE))
		;
}

/*
 *   monitor --- root --- child, which keeps another CPU busy
 *
 * Its waiting counts too, so the work is only a lower bound.
 */
CHECK(inherit, running_child_is_current, "A read has the count and times of a running child",
      .without = METER_SLOW, .needs = { &feature_two_cpus })
{
	bool *flags = allocate_shared(2 * sizeof(bool));
	struct errand errand = { meter_plan(meter, 6), &flags[0], &flags[1] };
	struct task *root = spawn(task_self()), *child;
	struct event *event = OPEN_ON(root, meter, .inherit = 1, .read_format = FORMAT_TIMES);
	struct reading before, during, later;

	child = spawn(root);
	task_pin(child, other_cpu());
	task_wait_asleep(root);
	task_wait_asleep(child);
	before = event_read(event);
	task_start(child, work_and_stay, &errand, sizeof(errand));
	while (!__atomic_load_n(errand.worked, __ATOMIC_ACQUIRE))
		task_reschedule();
	during = event_read(event);
	__atomic_store_n(errand.released, true, __ATOMIC_RELEASE);
	task_wait(child);
	later = event_read(event);
	expect_range(during.members[0].value,
		     RANGE(before.members[0].value + 6 * meter_unit(meter), later.members[0].value),
		     "count while the child runs");
	expect_range(during.running, RANGE(before.running + 1, later.running), "time running");
}
