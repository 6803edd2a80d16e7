// SPDX-License-Identifier: GPL-2.0-only
/* Goes into the lab's kernel: the switches, in /sys/module/perfvet/parameters. */
#include <linux/moduleparam.h>
#include <linux/perfvet_switches.h>

#undef MODULE_PARAM_PREFIX
#define MODULE_PARAM_PREFIX "perfvet."

unsigned int perfvet_fault;
module_param_named(fault, perfvet_fault, uint, 0644);

unsigned long perfvet_repairs;
module_param_named(repairs, perfvet_repairs, ulong, 0644);
