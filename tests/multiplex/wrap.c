// SPDX-License-Identifier: GPL-2.0-only
#include <perfvet/check.h>
#include <perfvet/matrix.h>

AREA(multiplex);

/* Arm's counters have 32 bits, and so has the longest period of some x86 ones. */
CHECK(multiplex, counts_past_32_bits, "A count goes on past 2^32 with no read in between",
      .only = &meter_instructions, .level = LEVEL_FULL)
{
	const struct core_type *core = core_type_of(home_cpu()) ?: core_type_at(0);
	const struct model_event *event = model_event_named(cpu_model_generic(), "instructions");
	struct counter_group alone = counter_group_open(core, event, COMPANY_NONE);
	struct cell cell =
		cell_plan(event, workload_find("int.add.128.i32"), (1ULL << 32) + (1 << 26));
	struct measurement *count;

	cells_measure(&cell, 1, &alone, 0);
	count = expect_range(cell.growth, cell_expected(&cell), "count");
	if (!count->ok && cell.growth < cell.predicted.count.min - (1LL << 30))
		snprintf(count->looks_like, sizeof(count->looks_like),
			 "lost a wrap of the counter");
}
