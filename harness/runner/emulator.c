// SPDX-License-Identifier: GPL-2.0-only
#include <perfvet/catalogue.h>
#include <perfvet/emulator.h>
#include <stdlib.h>
#include <string.h>

#ifdef __x86_64__
#include <cpuid.h>

#define HYPERVISOR_LEAF 0x40000000

static bool is_x86_emulator(void)
{
	unsigned int last_leaf, name[3];

	__cpuid(HYPERVISOR_LEAF, last_leaf, name[0], name[1], name[2]);
	return last_leaf && !memcmp(name, "TCGTCGTCGTCG", sizeof(name));
}
#else
static bool is_x86_emulator(void)
{
	return false;
}
#endif

bool host_is_emulated(void)
{
	return getenv("PERFVET_EMULATED") || is_x86_emulator();
}

/* A real CPU flags every debug register that matches. QEMU stops at the first watchpoint. */
static bool has_twin_events(void)
{
	return check_meter() != &meter_watchpoint || !is_x86_emulator();
}

const struct feature feature_twin_events = {
	.name = "two events of the meter at once",
	.present = has_twin_events,
	.reason = "the emulator reports one of two equal watchpoints",
	.remedy = "run on a real CPU, or under KVM",
};
