// SPDX-License-Identifier: GPL-2.0-only
/* Which CPU and which task an event counts on. */
#include <perfvet/check.h>

AREA(counting);

CHECK(counting, bound_to_one_cpu, "An event bound to a CPU counts the work done there alone",
      .needs = { &feature_two_cpus })
{
	struct event *here = OPEN_HOME(meter);
	struct event *there = event_open(ATTR(meter), SELF, other_cpu(), NULL);

	work(1);
	expect_equal(event_count(there), 0, "count on a CPU that the task has not been on");
	task_pin(task_self(), other_cpu());
	work(5);
	expect_ops(event_count(here), 1, "count on the first CPU, read from the second");
	task_pin(task_self(), home_cpu());
	work(2);
	expect_ops(event_count(here), 3, "count on the first CPU");
	expect_ops(event_count(there), 5, "count on the second CPU");
}

CHECK(counting, bound_event_runs_only_on_its_cpu, "Elsewhere it is enabled, but not running",
      .needs = { &feature_two_cpus })
{
	struct event *event = OPEN_HOME(meter, .read_format = FORMAT_TIMES);
	struct reading left, away, back;

	task_spin(task_self(), 5);
	task_pin(task_self(), other_cpu());
	left = event_read(event);
	task_spin(task_self(), 15);
	task_reschedule();
	away = event_read(event);
	task_pin(task_self(), home_cpu());
	back = event_read(event);
	expect_equal(away.running - left.running, 0, "time running on the wrong CPU");
	expect_spun(back.running, 5, "time running");
	expect_spun(back.enabled - back.running, 15, "time enabled but not running");
}

CHECK(counting, follows_a_migrating_task, "No work is lost or doubled when the task changes CPU",
      .needs = { &feature_two_cpus })
{
	struct event *event = OPEN(meter, .read_format = FORMAT_TIMES);
	u64 moves = SIZED(6, 100);
	struct reading reading;

	for (u64 i = 0; i < moves; i++) {
		task_pin(task_self(), i % 2 ? home_cpu() : other_cpu());
		work(i % 2 + 1);
	}
	reading = event_read(event);
	expect_ops(reading.members[0].value, moves / 2 * 3, "count after %llu moves", moves);
	expect_equal(reading.enabled - reading.running, 0, "time enabled but not running");
}

static void expect_no_leak(const struct meter *meter, struct task *neighbour)
{
	struct event *mine = OPEN(meter);

	take_turns(task_self(), 1, neighbour, 3, 4);
	expect_ops(event_count(mine), 4, "own count");
}

CHECK(counting, ignores_a_busy_neighbour, "A process doing the same work on the CPU adds nothing")
{
	expect_no_leak(meter, spawn(task_self()));
}

CHECK(counting, ignores_another_thread, "Nor does a thread of the same process")
{
	expect_no_leak(meter, spawn_thread(task_self()));
}

CHECK(counting, neighbours_keep_own_counts, "Two tasks on one CPU each have their own event right")
{
	struct task *a = spawn(task_self()), *b = spawn(task_self());
	struct event *on_a = OPEN_ON(a, meter), *on_b = OPEN_ON(b, meter);

	take_turns(a, 1, b, 3, 4);
	expect_ops(event_count(on_a), 4, "count of the first task");
	expect_ops(event_count(on_b), 12, "count of the second task");
}

CHECK(counting, ignores_a_thread_on_another_cpu, "A thread working at the same time adds nothing",
      .needs = { &feature_two_cpus })
{
	struct task *thread = spawn_thread(task_self());
	struct work theirs = meter_plan(meter, 11);
	struct event *mine;

	task_pin(thread, other_cpu());
	mine = OPEN(meter);
	task_start(thread, work_do, &theirs, sizeof(theirs));
	work(4);
	task_wait(thread);
	expect_ops(event_count(mine), 4, "own count");
}
