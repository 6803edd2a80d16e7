// SPDX-License-Identifier: GPL-2.0-only
/* Any context switch starts an event that was left waiting, so the window is short and repeated. */
#include <perfvet/check.h>

#define ATTEMPTS 16

AREA(attach);

struct pulse {
	u64 beats;
	bool stop;
};

static void beat(void *argument)
{
	struct pulse *pulse = *(struct pulse **)argument;

	while (!__atomic_load_n(&pulse->stop, __ATOMIC_ACQUIRE))
		__atomic_add_fetch(&pulse->beats, 1, __ATOMIC_SEQ_CST);
}

static void await_beat(const struct pulse *pulse)
{
	u64 before = __atomic_load_n(&pulse->beats, __ATOMIC_SEQ_CST);

	while (__atomic_load_n(&pulse->beats, __ATOMIC_SEQ_CST) == before)
		;
}

CHECK(attach, runs_from_the_open_on, "An event on a task that is on another CPU runs at once",
      .only = &meter_dummy, .needs = { &feature_two_cpus })
{
	struct pulse *pulse = allocate_shared(sizeof(*pulse));
	struct task *runner = spawn(task_self());
	u64 waiting = 0;

	task_pin(runner, other_cpu());
	task_start(runner, beat, &pulse, sizeof(struct pulse *));
	for (int i = 0; i < ATTEMPTS; i++) {
		struct event *event;

		await_beat(pulse);
		event = OPEN_ON(runner, meter, .read_format = FORMAT_TIMES);
		await_beat(pulse);
		waiting += !event_read(event).running;
		event_close(event);
	}
	__atomic_store_n(&pulse->stop, true, __ATOMIC_RELEASE);
	task_wait(runner);
	expect_equal(waiting, 0, "events with no running time after their task had run");
}
