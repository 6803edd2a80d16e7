// SPDX-License-Identifier: GPL-2.0-only
#include "audit.h"

#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>

static PRINTF_LIKE(3, 4) void flag(const struct audit *audit, const char *invariant,
				   const char *format, ...)
{
	char detail[160];
	va_list args;

	va_start(args, format);
	vsnprintf(detail, sizeof(detail), format, args);
	va_end(args);
	audit->flag(audit->context, invariant, detail);
}

static void audit_origin(const struct audit *audit, const struct record_origin *origin,
			 struct record_source source, u64 now)
{
	if (origin->time < source.not_before)
		flag(audit, "time-order", "%llu ns older than an earlier record of its buffer",
		     source.not_before - origin->time);
	if (origin->time < audit->opened || origin->time > now)
		flag(audit, "time-range", "%llu is not between %llu and %llu", origin->time,
		     audit->opened, now);
	if ((int)origin->cpu != source.cpu)
		flag(audit, "cpu", "names CPU %u in the buffer of CPU %d", origin->cpu, source.cpu);
}

static u16 mode_of(const struct record *record)
{
	return record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
}

static void audit_sample(const struct audit *audit, const struct record *record)
{
	const struct sample *sample = &record->sample;
	const u64 *chain = sample->callchain;
	bool user = mode_of(record) == PERF_RECORD_MISC_USER;
	bool kernel = mode_of(record) == PERF_RECORD_MISC_KERNEL;

	if ((user && audit->attr->exclude_user) || (kernel && audit->attr->exclude_kernel))
		flag(audit, "mode", "%s mode is excluded", user ? "user" : "kernel");
	else if (mode_of(record) == PERF_RECORD_MISC_CPUMODE_UNKNOWN)
		flag(audit, "mode", "it has none");
	if (sample->callchain_length && chain[0] < PERF_CONTEXT_MAX)
		flag(audit, "call-chain", "it starts with %#llx, not with a context", chain[0]);
	else if (user && sample->callchain_length > 1 &&
		 (chain[0] != PERF_CONTEXT_USER || chain[1] != sample->ip))
		flag(audit, "call-chain", "it starts at %#llx, not at the user ip", chain[1]);
	if ((audit->attr->sample_type & PERF_SAMPLE_PERIOD) && !sample->period)
		flag(audit, "period", "it is 0");
}

static void audit_mapping(const struct audit *audit, const struct mapping_record *mapping)
{
	if (!mapping->length || (mapping->address | mapping->length) % page_size())
		flag(audit, "mapping", "it is not made of whole pages");
	if (!(mapping->protection & PROT_EXEC))
		flag(audit, "mapping", "it is not executable, and only such were asked for");
}

static void audit_contents(const struct audit *audit, const struct record *record)
{
	switch (record->type) {
	case PERF_RECORD_SAMPLE:
		audit_sample(audit, record);
		break;
	case PERF_RECORD_MMAP2:
		audit_mapping(audit, &record->mapping);
		break;
	case PERF_RECORD_LOST:
		if (!record->lost)
			flag(audit, "lost", "it counts no records");
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
	case PERF_RECORD_COMM:
	case PERF_RECORD_THROTTLE:
	case PERF_RECORD_UNTHROTTLE:
	case PERF_RECORD_LOST_SAMPLES:
		break;
	default:
		flag(audit, "type", "records of type %u were not asked for", record->type);
	}
}

static void expect_alive(const struct audit *audit, pid_t pid, pid_t tid)
{
	const struct sampled_thread *thread = processes_find_thread(audit->processes, tid);

	if (thread && thread->process->pid != pid)
		flag(audit, "task", "thread %d is of process %d, not of %d", tid,
		     thread->process->pid, pid);
	/* A thread that execs takes over the tid of its leader, after the leader's EXIT. */
	else if (!thread && (tid != pid || !processes_find(audit->processes, pid)))
		flag(audit, "task", "thread %d has had no FORK, or has had its EXIT", tid);
}

/* A jump to a bad address is sampled as a page fault. */
static bool samples_faults(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_TRACEPOINT ||
	       (attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_PAGE_FAULTS);
}

static void audit_history(const struct audit *audit, const struct record *record)
{
	const struct sampled_process *process = processes_find(audit->processes, record->pid);

	switch (record->type) {
	case PERF_RECORD_FORK:
		if (processes_find_thread(audit->processes, record->tid))
			flag(audit, "task", "thread %u is alive already", record->tid);
		expect_alive(audit, record->parent_pid, record->parent_tid);
		break;
	case PERF_RECORD_SAMPLE:
		/* The vsyscall page, at the top, is in no process's mappings. */
		if (process && mode_of(record) == PERF_RECORD_MISC_USER &&
		    (s64)record->sample.ip >= 0 && !samples_faults(audit->attr) &&
		    !process_code_at(process, record->sample.ip))
			flag(audit, "ip", "%#llx is in no executable mapping", record->sample.ip);
		expect_alive(audit, record->pid, record->tid);
		break;
	case PERF_RECORD_EXIT:
	case PERF_RECORD_COMM:
	case PERF_RECORD_MMAP2:
		expect_alive(audit, record->pid, record->tid);
		break;
	}
}

void audit_record(const struct audit *audit, const struct record *record,
		  struct record_source source, int event_cpu, u64 now)
{
	audit_origin(audit, &record->origin, source, now);
	audit_contents(audit, record);
	if (record->origin.time < audit->attached)
		return;
	if (event_cpu != source.cpu)
		flag(audit, "id", "no event on CPU %d has the id %llu", source.cpu,
		     record->origin.id);
	if (!audit->incomplete)
		audit_history(audit, record);
}
