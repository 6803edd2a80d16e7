// SPDX-License-Identifier: GPL-2.0-only
/*
 * Sampling on the overflows of a hardware counter. An interrupt comes some events late, but the
 * next period is that much shorter: sample N is taken in period N + 1.
 */
#include <perfvet/check.h>
#include <perfvet/emulator.h>
#include <perfvet/known_state.h>

#include "sigio.h"

AREA(sampling);

/* Slow interrupts make the kernel lower the sample rate of the whole host. */
#define ON_PMU .meters = pmu_meters, .invasive = true
#define SAMPLING(period) \
	.disabled = 1, .sample_period = (period), .sample_type = PERF_SAMPLE_READ | PERF_SAMPLE_IP
#define PERIODS SIZED(12, 200)

static const struct meter *pmu_meters(size_t index)
{
	static const struct meter *const meters[] = { &meter_instructions, &meter_branches,
						      &meter_cycles, NULL };

	return meters[index];
}

/* The units of work in a period: enough for it to last longer than timer_period(). */
static u64 units_per_period(void)
{
	u64 start;

	work(1);
	start = clock_read(CLOCK_THREAD_CPUTIME_ID);
	work(1);
	return 2 + timer_period() / MAX(clock_read(CLOCK_THREAD_CPUTIME_ID) - start, MICROSECOND);
}

/* Odd, so that it keeps step with no loop. A cycle is taken for an operation. */
static u64 period_of(u64 units)
{
	return (units * meter_unit(check_meter())) | 1;
}

/*
 * QEMU raises the cycle counter's overflows on time. Most of an event counter's it raises only when
 * the counter is next read, so those of an unread counter run together.
 */
static bool overflows_need_a_read(void)
{
	return host_is_emulated() && check_meter() != &meter_cycles;
}

static void work_sampled(struct stream stream, u64 units)
{
	for (u64 i = 0; i < units; i++) {
		work(1);
		if (overflows_need_a_read())
			event_count(stream.event);
	}
}

/* The last overflow may still be on its way when the event stops. */
static struct records expect_each_period(struct stream stream, u64 first, u64 period)
{
	struct records samples;
	u64 count, periods;

	event_disable(stream.event);
	count = event_count(stream.event);
	periods = (count - first) / period;
	samples = take_samples(stream.ring);
	expect_at_least(periods, 2, "periods in the count");
	expect_range(samples.count, RANGE(periods - 1, periods), "samples");
	for (size_t i = 0; i < samples.count; i++)
		if (!expect_range(samples.at[i].reading.members[0].value - first,
				  RANGE((i + 1) * period, (i + 2) * period - 1),
				  "count in sample %zu", i)
			     ->ok)
			break;
	return samples;
}

CHECK(sampling, overflows_at_each_period,
      "A counter gives one sample for each period that it counts", ON_PMU)
{
	u64 units = units_per_period();
	struct stream stream = STREAM(meter, SAMPLING(period_of(units)));

	meters_restart();
	event_enable(stream.event);
	work_sampled(stream, PERIODS * units);
	expect_each_period(stream, 0, period_of(units));
	if (meter != &meter_cycles)
		expect_ops(event_count(stream.event), PERIODS * units,
			   "count of the sampling event");
}

CHECK(sampling, overflows_outlast_migration, "No overflow is missed when the task changes CPUs",
      ON_PMU)
{
	u64 units = units_per_period();
	struct stream stream = STREAM(meter, SAMPLING(period_of(units)));
	struct task *other = spawn(task_self());

	event_enable(stream.event);
	for (u64 i = 0; i < PERIODS * units; i++) {
		work_sampled(stream, 1);
		task_pin(task_self(), i % 2 ? home_cpu() : away_cpu());
		task_work(other, 0);
	}
	expect_each_period(stream, 0, period_of(units));
}

/* Many of these interrupts arrive in the kernel, though the counter overflowed in user mode. */
CHECK(sampling, overflows_near_system_calls, "A sample that skids into the kernel is not dropped",
      ON_PMU)
{
	const u64 period = 100003, calls = 1000;
	struct stream stream = STREAM(meter, SAMPLING(period));

	event_enable(stream.event);
	for (u64 i = 0;
	     i < PERIODS * period / calls && event_count(stream.event) < PERIODS * period; i++)
		workload_run(workload_find("system.call"), calls);
	expect_each_period(stream, 0, period);
}

CHECK(sampling, overflows_take_a_new_period, "PERIOD on a running counter applies at once", ON_PMU)
{
	u64 units = units_per_period(), period = period_of(units), before;
	struct stream stream = STREAM(meter, SAMPLING(1000 * period));

	event_enable(stream.event);
	work(1);
	before = event_count(stream.event);
	event_ioctl(stream.event, PERF_EVENT_IOC_PERIOD, (uintptr_t)&period);
	work_sampled(stream, PERIODS * units);
	expect_each_period(stream, before, period);
}

CHECK(sampling, refresh_limits_a_counter, "REFRESH(n) on a counter gives n samples, twice over",
      ON_PMU)
{
	u64 units = units_per_period(), period = period_of(units);
	struct stream stream = STREAM(meter, SAMPLING(period));
	struct event *twin = OPEN(meter);

	request_signals(stream.event);
	for (u64 limit = 2; limit <= 3; limit++) {
		u64 goal = event_count(twin) + (limit + 2) * period;

		event_ioctl(stream.event, PERF_EVENT_IOC_REFRESH, limit);
		for (u64 i = 0; i < 100 * units && event_count(twin) < goal; i++)
			work_sampled(stream, 1);
		expect_equal(take_samples(stream.ring).count, limit, "samples");
		expect_signals(stream.event, limit - 1, 1, "up to the limit");
	}
}

CHECK(sampling, overflows_land_in_the_work, "A counter's samples have the workload's ip and stack",
      ON_PMU)
{
	const struct workload *workload = workload_find(meter->workload);
	const size_t depth = 5;
	u64 units = units_per_period(), right = 0;
	struct stream stream = STREAM(meter, .sample_period = period_of(units),
				      .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_CALLCHAIN);
	struct records samples;

	known_stack_run(workload, PERIODS * units * meter->operations, depth);
	event_disable(stream.event);
	samples = take_samples(stream.ring);
	for (size_t i = 0; i < samples.count; i++) {
		const struct sample *sample = &samples.at[i].sample;
		size_t length = sample->callchain_length;

		/* One that skids into an interrupt has the kernel's frames in front. */
		right += length >= 2 + depth &&
			 meter_strikes_at(meter, sample->callchain[length - 1 - depth]) &&
			 sample->callchain[length - depth] == known_stack_return(depth, 0) &&
			 sample->callchain[length - 1] == known_stack_return(depth, depth - 1);
	}
	expect_at_least(samples.count, 2, "samples");
	/* The last period may end just after the work. */
	expect_range(right, RANGE(samples.count - 1, samples.count), "samples with its stack");
}

CHECK(sampling, overflows_find_the_frequency, "With freq, a counter's rate settles where it should",
      ON_PMU)
{
	const u64 interval = 4 * timer_period(), wanted = 50, swing = 2;
	struct stream stream = STREAM(meter, .freq = 1, .sample_freq = SECOND / interval);
	u64 wall = 0, cpu = 0, samples = 0;

	/* It starts from a period of 1, and is throttled until it has settled. */
	for (int round = 0; round < 3; round++) {
		u64 start = clock_read(CLOCK_THREAD_CPUTIME_ID);

		take_records(stream.ring);
		wall = clock_now();
		do {
			work_sampled(stream, 1);
			cpu = clock_read(CLOCK_THREAD_CPUTIME_ID) - start;
		} while (cpu < wanted * interval);
		wall = clock_now() - wall;
		samples = records_of_type(take_records(stream.ring), PERF_RECORD_SAMPLE).count;
	}
	expect_range(samples, RANGE(cpu / interval / swing, wall / interval * swing), "samples");
}
