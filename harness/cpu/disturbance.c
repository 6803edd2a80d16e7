// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <perfvet/clock.h>
#include <perfvet/core_type.h>
#include <perfvet/disturbance.h>
#include <perfvet/sysfile.h>
#include <perfvet/trouble.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

/* Entering and leaving the kernel takes longer than this. */
#define SHORTEST_INTERRUPT MICROSECOND
/* A guest does not see its host's interrupts: allow four times the fastest tick. */
#define HOST_INTERRUPT_PERIOD (250 * MICROSECOND)

/* The heading names only the CPUs that are online. */
static int column_of(char *heading, int cpu)
{
	for (int column = 0; (heading = strstr(heading, "CPU")); column++)
		if (strtol(heading + strlen("CPU"), &heading, 10) == cpu)
			return column;
	return -1;
}

static u32 number_in_column(char *row, int column)
{
	u32 number = 0;

	row = strchr(row, ':');
	if (!row++)
		return 0;
	for (int i = 0; i <= column; i++) {
		row += strspn(row, " ");
		if (!isdigit((u8)*row))
			return 0;
		number = strtoul(row, &row, 10);
	}
	return number;
}

static bool count_interrupts(int cpu, u32 *sum)
{
	char *text = sysfile_read("/proc/interrupts"), *rest = text, *row;
	int column = text ? column_of(strsep(&rest, "\n"), cpu) : -1;

	while (column >= 0 && (row = strsep(&rest, "\n")))
		*sum += number_in_column(row, column);
	free(text);
	return column >= 0;
}

struct disturbance_mark disturbance_mark(int cpu)
{
	struct disturbance_mark mark = {};
	u64 start = clock_now();
	struct rusage usage;

	mark.has_interrupts = count_interrupts(cpu, &mark.interrupts);
	MUST(getrusage(RUSAGE_THREAD, &usage));
	mark.faults = usage.ru_minflt + usage.ru_majflt;
	mark.cpu_time = clock_read(CLOCK_THREAD_CPUTIME_ID);
	mark.time = clock_now();
	mark.cost = mark.time - start;
	return mark;
}

u64 disturbances_between(const struct disturbance_mark *from, const struct disturbance_mark *to)
{
	u64 elapsed = to->cpu_time - from->cpu_time, faults = to->faults - from->faults;
	/* Negative if a driver gave up an interrupt line, whose row is then gone. */
	s32 interrupts = to->interrupts - from->interrupts;

	if (!from->has_interrupts || !to->has_interrupts || interrupts < 0)
		return faults + elapsed / SHORTEST_INTERRUPT + 1;
	return faults + interrupts + (cpu_is_virtual() ? elapsed / HOST_INTERRUPT_PERIOD + 1 : 0);
}
