/* SPDX-License-Identifier: GPL-2.0-only */
/* Meters that come from the model of this host's CPU. */
#ifndef PERFVET_MODEL_METERS_H
#define PERFVET_MODEL_METERS_H

#include <perfvet/meter.h>

/* Operations in a unit, at the quick level. */
#define MODEL_METER_OPS 65536

/* For all checks. Their events and workloads are settled by meter_probe(). */
extern struct meter meter_fp, meter_packed_int;

/* For the cpu.* checks: one for each event of any core type, with no workload. NULL past the last.
 */
const struct meter *model_event_meter_at(size_t index);

#endif
