// SPDX-License-Identifier: GPL-2.0-only
/* time_enabled and time_running. For a task's event they advance only while it is on a CPU. */
#include <perfvet/check.h>
#include <signal.h>

AREA(counting);

CHECK(counting, times_cover_the_cpu_time, "Both times are the CPU time spent while enabled")
{
	struct event *event = OPEN(meter, .disabled = 1, .read_format = FORMAT_TIMES);
	struct reading first, second;

	task_spin(task_self(), 10);
	expect_unchanged((struct reading){}, event_read(event), "before ENABLE");
	event_enable(event);
	task_spin(task_self(), 5);
	first = event_read(event);
	expect_spun(first.enabled, 5, "time enabled while counting");
	expect_equal(first.enabled - first.running, 0, "time enabled but not running");
	task_spin(task_self(), 10);
	event_disable(event);
	second = event_read(event);
	expect_spun(second.enabled - first.enabled, 10, "time enabled between two reads");
	expect_equal(second.enabled - second.running, 0, "time enabled but not running");
	task_spin(task_self(), 10);
	expect_unchanged(second, event_read(event), "while disabled");
	event_enable(event);
	task_spin(task_self(), 5);
	expect_spun(event_read(event).running, 20, "time running after a second ENABLE");
}

CHECK(counting, reset_keeps_the_times, "RESET clears the count alone")
{
	struct event *event = OPEN(meter, .read_format = FORMAT_TIMES);
	struct reading before;

	work(2);
	event_disable(event);
	before = event_read(event);
	before.members[0].value = 0;
	event_reset(event);
	expect_unchanged(before, event_read(event), "after RESET");
}

CHECK(counting, still_while_asleep, "Neither count nor times move while the task sleeps")
{
	struct task *child = spawn(task_self());
	struct event *event = OPEN_ON(child, meter, .read_format = FORMAT_TIMES);
	struct reading asleep;

	task_work(child, 3);
	task_wait_asleep(child);
	asleep = event_read(event);
	expect_ops(asleep.members[0].value, 3, "count");
	work(2);
	expect_unchanged(asleep, event_read(event), "while the task sleeps");
	task_spin(task_self(), 20);
	task_spin(child, 5);
	expect_spun(event_read(event).enabled - asleep.enabled, 5, "time enabled since it slept");
}

/* Each toggle reschedules the context, which has been known to drop the time since the last. */
CHECK(counting, times_survive_a_neighbours_toggles, "Toggling one event costs another no time")
{
	struct event *event = OPEN(meter, .read_format = FORMAT_TIMES);
	struct event *neighbour = OPEN(&meter_dummy, .disabled = 1, .pinned = 1);
	struct reading reading;

	for (int i = 0; i < 4; i++) {
		task_spin(task_self(), 2);
		event_enable(neighbour);
		task_spin(task_self(), 3);
		event_disable(neighbour);
	}
	reading = event_read(event);
	expect_spun(reading.enabled, 20, "time enabled");
	expect_spun(reading.running, 20, "time running");
}

CHECK(counting, toggles_on_a_stopped_task_add_no_time, "Time stays at zero while a task is stopped")
{
	struct task *child = spawn(task_self());
	struct event *event;

	task_spin(child, 5);
	MUST(kill(child->pid, SIGSTOP));
	MUST(waitpid(child->pid, NULL, WUNTRACED));
	task_wait_asleep(child);
	event = OPEN_ON(child, meter, .disabled = 1, .read_format = FORMAT_TIMES);
	for (int i = 0; i < 3; i++) {
		event_enable(event);
		task_spin(task_self(), 1);
		event_disable(event);
	}
	event_enable(event);
	expect_unchanged((struct reading){}, event_read(event), "while the task is stopped");
	MUST(kill(child->pid, SIGCONT));
	task_spin(child, 4);
	expect_spun(event_read(event).enabled, 4, "time enabled once it ran again");
}

CHECK(counting, times_never_decrease, "Times only grow, across toggles and context switches")
{
	struct event *event = OPEN(meter, .read_format = FORMAT_TIMES);
	struct reading last = {};

	for (int i = 0; i < SIZED(32, 2000); i++) {
		u64 choice = check_random() % 3;
		struct reading now;

		if (choice == 0)
			task_reschedule();
		else
			(choice == 1 ? event_enable : event_disable)(event);
		now = event_read(event);
		expect_at_least(now.enabled - last.enabled, 0, "growth of time enabled");
		expect_range(now.running, RANGE(last.running, now.enabled), "time running");
		last = now;
	}
}
