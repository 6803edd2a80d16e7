// SPDX-License-Identifier: GPL-2.0-only
/* The meters that every PMU has. docs/meters.md says where the overheads come from. */
#include <perfvet/meter.h>

static u64 count_instructions(const struct meter *meter, u64 operations)
{
	return workload_manifest(workload_find(meter->workload), operations).instructions;
}

static u64 count_branches(const struct meter *meter, u64 operations)
{
	struct manifest manifest = workload_manifest(workload_find(meter->workload), operations);

	return manifest_branches(&manifest);
}

const struct meter meter_instructions = {
	.name = "instructions",
	.event = "perf::PERF_COUNT_HW_INSTRUCTIONS",
	.traits = METER_HARDWARE,
	.workload = "branch.not_taken",
	.operations = 1 << 18,
	.count = count_instructions,
	.overhead = { .check = 100000,
		      .step = 1500,
		      .start = 10000,
		      .exec = 200000,
		      .millisecond = 10 },
	.describe = meter_describe_by_name,
};

const struct meter meter_branches = {
	.name = "branches",
	.event = "perf::PERF_COUNT_HW_BRANCH_INSTRUCTIONS",
	.traits = METER_HARDWARE,
	/* On some Arm cores this event counts only the branches that are taken. */
	.workload = "branch.taken",
	.operations = 1 << 19,
	.count = count_branches,
	.overhead = { .check = 40000,
		      .step = 600,
		      .start = 4000,
		      .exec = 80000,
		      .millisecond = 10 },
	.describe = meter_describe_by_name,
};

const struct meter meter_cycles = {
	.name = "cycles",
	.event = "perf::PERF_COUNT_HW_CPU_CYCLES",
	.traits = METER_HARDWARE,
	.workload = "branch.taken",
	.operations = 1 << 18,
	.describe = meter_describe_by_name,
};

/* Whether two events got less than all the time. A pinned one without a counter reads nothing. */
static bool twins_wait(const struct meter *meter, bool pinned)
{
	struct event *twins[2];
	bool waited = false;

	for (size_t i = 0; i < ARRAY_SIZE(twins); i++)
		twins[i] = event_open(ATTR(meter, .pinned = pinned, .read_format = FORMAT_TIMES),
				      SELF, ANY_CPU, NULL);
	for (size_t i = 0; i < ARRAY_SIZE(twins); i++) {
		struct reading reading;

		waited |= event_try_read(twins[i], &reading) && reading.running < reading.enabled;
	}
	for (size_t i = 0; i < ARRAY_SIZE(twins); i++)
		event_close(twins[i]);
	return waited;
}

/* If pinned events seem to wait too, the kernel's times are wrong, and the checks must see that. */
struct refusal meter_crowding(const struct meter *meter)
{
	if (!(meter->traits & METER_HARDWARE) || !twins_wait(meter, false) ||
	    twins_wait(meter, true))
		return (struct refusal){};
	return (struct refusal){ "other users hold the PMU's counters",
				 "stop them, such as a system-wide perf or a monitoring agent" };
}
