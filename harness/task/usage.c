// SPDX-License-Identifier: GPL-2.0-only
#include <perfvet/trouble.h>
#include <sys/resource.h>

#include "arena.h"

void task_account(void)
{
	struct task *self = task_self();
	struct rusage usage;
	u64 faults;

	MUST(getrusage(RUSAGE_THREAD, &usage));
	faults = usage.ru_minflt + usage.ru_majflt;
	self->usage.faults += faults - self->faults_seen;
	self->faults_seen = faults;
}

struct task_usage task_usage(const struct task *task)
{
	struct task_usage sum = {};

	task_account();
	if (task)
		return task->usage;
	for (size_t i = 0, count = task_count(); i < count; i++) {
		const struct task_usage *usage = &task_at(i)->usage;

		sum.starts += usage->starts;
		sum.steps += usage->steps;
		sum.execs += usage->execs;
		sum.faults += usage->faults;
		sum.work_faults += usage->work_faults;
		sum.work_time += usage->work_time;
	}
	return sum;
}

void task_usage_restart(void)
{
	task_account();
	for (size_t i = 0; i < task_count(); i++)
		task_at(i)->usage = (struct task_usage){};
}

u64 task_switches(void)
{
	struct rusage usage;

	MUST(getrusage(RUSAGE_THREAD, &usage));
	return usage.ru_nvcsw + usage.ru_nivcsw;
}

void task_reschedule(void)
{
	for (u64 before = task_switches(); task_switches() == before;)
		task_poll_pause();
}
