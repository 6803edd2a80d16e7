// SPDX-License-Identifier: GPL-2.0-only
/* The traced tasks, the events that count them, and which of their descriptors are events. */
#include "standin.h"
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct task *tasks[MAX_TASKS];
unsigned int task_count;

static struct task slots[MAX_TASKS];

struct task *task_find(pid_t tid)
{
	for (unsigned int index = 0; index < task_count; index++)
		if (tasks[index]->tid == tid)
			return tasks[index];
	return NULL;
}

static struct descriptors *no_descriptors(void)
{
	struct descriptors *descriptors = calloc(1, sizeof(*descriptors));

	if (!descriptors)
		err(TOOL_FAILED, "cannot track another task");
	descriptors->references = 1;
	return descriptors;
}

struct task *task_add(pid_t tid)
{
	size_t slot = 0;

	if (task_count == MAX_TASKS)
		errx(TOOL_FAILED, "more than %d tasks", MAX_TASKS);
	while (slots[slot].tid)
		slot++;
	memset(&SHARED->tasks[slot], 0, sizeof(struct task_memory));
	slots[slot] = (struct task){ .tid = tid,
				     .memory = &SHARED->tasks[slot],
				     .descriptors = no_descriptors(),
				     .file = -1 };
	return tasks[task_count++] = &slots[slot];
}

static int position(const struct task *task, const struct event *event)
{
	for (unsigned int index = 0; index < task->event_count; index++)
		if (task->events[index] == event)
			return index;
	return -1;
}

bool task_has_event(const struct task *task, const struct event *event)
{
	return position(task, event) >= 0;
}

void task_add_event(struct task *task, struct event *event)
{
	if (task->event_count == MAX_TASK_EVENTS)
		errx(TOOL_FAILED, "more than %d events on one task", MAX_TASK_EVENTS);
	task->events[task->event_count++] = event;
}

void task_drop_event(struct task *task, const struct event *event)
{
	int index = position(task, event);

	if (index >= 0)
		memmove(&task->events[index], &task->events[index + 1],
			(--task->event_count - index) * sizeof(struct event *));
}

void task_inherit(struct task *parent, struct task *child, bool thread)
{
	child->translated = parent->translated;
	pmu_inherit(parent, child, thread);
	if (thread) {
		free(child->descriptors);
		child->descriptors = parent->descriptors;
		child->descriptors->references++;
		return;
	}
	for (unsigned int fd = 0; fd < MAX_DESCRIPTORS; fd++) {
		struct event *event = parent->descriptors->events[fd];

		child->descriptors->events[fd] = event;
		if (event)
			event->references++;
	}
}

void task_close(struct task *task, unsigned int fd)
{
	if (fd >= MAX_DESCRIPTORS)
		return;
	pmu_release(task->descriptors->events[fd]);
	task->descriptors->events[fd] = NULL;
}

void task_exec(struct task *task)
{
	pmu_exec(task);
	for (unsigned int fd = 0; fd < MAX_DESCRIPTORS; fd++) {
		char path[64], target;

		if (!task->descriptors->events[fd])
			continue;
		snprintf(path, sizeof(path), "/proc/%d/fd/%u", task->tid, fd);
		if (readlink(path, &target, 1) < 0)
			task_close(task, fd);
	}
}

void task_remove(struct task *task)
{
	if (task->event_count)
		pmu_settle(task);
	if (!--task->descriptors->references) {
		for (unsigned int fd = 0; fd < MAX_DESCRIPTORS; fd++)
			task_close(task, fd);
		free(task->descriptors);
	}
	if (task->file >= 0)
		close(task->file);
	task->tid = 0;
	for (unsigned int index = 0; index < task_count; index++)
		if (tasks[index] == task)
			tasks[index] = tasks[--task_count];
}
