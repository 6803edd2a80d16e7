/* SPDX-License-Identifier: GPL-2.0-only */
/* Some wrong values are the fault of a software emulator, and not of the kernel in it. */
#ifndef PERFVET_EMULATOR_H
#define PERFVET_EMULATOR_H

#include <perfvet/feature.h>

/* QEMU's x86 emulator names itself; elsewhere PERFVET_EMULATED in the environment says so. */
bool host_is_emulated(void);

/* For a check that has two events of its meter on one task at once. */
extern const struct feature feature_twin_events;

#endif
