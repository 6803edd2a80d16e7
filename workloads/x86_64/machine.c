// SPDX-License-Identifier: GPL-2.0-only
#include "../internal.h"
#include <string.h>

/* The builtin takes only literals. It also asks whether the kernel saves the registers. */
#define SUPPORTS(name) (!strcmp(workload->extension, name) && __builtin_cpu_supports(name))

const char *machine_lacks(const struct workload *workload)
{
	bool supported = SUPPORTS("sse4.1") || SUPPORTS("avx") || SUPPORTS("fma") ||
			 SUPPORTS("avx2") || SUPPORTS("avx512f") || SUPPORTS("avx512bw");

	return supported ? NULL : workload->extension;
}

void machine_run(const struct workload *workload, u64 n)
{
	workload->run(n);
}
