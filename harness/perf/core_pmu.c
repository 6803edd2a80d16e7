// SPDX-License-Identifier: GPL-2.0-only
#include <glob.h>
#include <libgen.h>
#include <perfvet/core_pmu.h>
#include <perfvet/parse.h>
#include <perfvet/sysfile.h>
#include <stdlib.h>

static u32 types[CPU_SETSIZE];

static void note_pmu(char *cpus_path)
{
	char *list = sysfile_read("%s", cpus_path);
	cpu_set_t cpus;
	s64 type;

	if (list && try_parse_cpu_list(list, &cpus) &&
	    sysfile_number(&type, "%s/type", dirname(cpus_path)))
		for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
			if (CPU_ISSET(cpu, &cpus))
				types[cpu] = type;
	free(list);
}

u32 core_pmu_type(int cpu)
{
	static bool scanned;
	glob_t found;

	/* Only core PMUs have a file "cpus"; the others have "cpumask". */
	if (!scanned && !glob("/sys/bus/event_source/devices/*/cpus", 0, NULL, &found)) {
		for (size_t i = 0; found.gl_pathc > 1 && i < found.gl_pathc; i++)
			note_pmu(found.gl_pathv[i]);
		globfree(&found);
	}
	scanned = true;
	return cpu >= 0 && cpu < CPU_SETSIZE ? types[cpu] : 0;
}

void core_pmu_select(struct perf_event_attr *attr, int cpu)
{
	if (attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE)
		attr->config = (attr->config & PERF_HW_EVENT_MASK) | (u64)core_pmu_type(cpu)
									     << PERF_PMU_TYPE_SHIFT;
}
