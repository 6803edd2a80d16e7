// SPDX-License-Identifier: GPL-2.0-only
/*
 * A hardware event is opened as the kernel's dummy event, which gives it a real descriptor, id
 * and group. Its count and times are ours: they are written into what read() returns.
 */
#include "standin.h"
#include <err.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

typedef struct user_regs_struct regs;

static struct event *event_at(const struct task *task, uint32_t fd)
{
	return fd < MAX_DESCRIPTORS ? task->descriptors->events[fd] : NULL;
}

static struct task *target_task(struct task *caller, pid_t tid)
{
	return tid ? task_find(tid) : caller;
}

static uint64_t pass_argument(struct task *task, const void *data, size_t size)
{
	return (uint64_t)memcpy(task->memory->argument, data, size);
}

/* The event that a call of perf_event_open() asks for. */
static struct event requested_event(const struct task *task, const regs *call)
{
	struct event event = { .cpu = call->rdx, .leader = event_at(task, call->r10) };
	const struct perf_event_attr *attr = &event.attr;

	tracee_read(task->tid, call->rdi, &event.attr, sizeof(event.attr));
	event.enabled = !attr->disabled;
	event.ours = call->rdi && (attr->type == PERF_TYPE_HARDWARE ||
				   attr->type == PERF_TYPE_RAW || attr->type == PERF_TYPE_HW_CACHE);
	if (attr->type == PERF_TYPE_RAW)
		event.config = attr->config;
	else if (attr->type == PERF_TYPE_HARDWARE &&
		 attr->config < ARRAY_SIZE(options.vendor->generic))
		event.config = options.vendor->generic[attr->config];
	return event;
}

static int refusal(struct task *task, const struct event *event, pid_t tid)
{
	if (event->attr.type != PERF_TYPE_RAW && !event->config)
		return ENOENT;
	if (event->attr.sample_period)
		return EOPNOTSUPP;
	if (!target_task(task, tid))
		return EACCES;
	return pmu_accepts(event->leader, event) ? 0 : EINVAL;
}

static void opened(struct task *task, regs *result)
{
	struct event *event;

	if ((int64_t)result->rax < 0)
		return;
	event = malloc(sizeof(*event));
	if (!event || result->rax >= MAX_DESCRIPTORS)
		errx(TOOL_FAILED, "too many events");
	*event = requested_event(task, &task->saved);
	event->leader = event->leader ?: event;
	event->references = 1;
	event->owner = task->tid;
	task->descriptors->events[result->rax] = event;
	pmu_attach(event, target_task(task, task->saved.rsi));
}

static void enter_open_event(struct task *task, regs *call)
{
	struct event event = requested_event(task, call);
	int error;

	task->on_return = opened;
	if (!event.ours)
		return;
	error = refusal(task, &event, call->rsi);
	if (error) {
		call->orig_rax = -1;
		call->rax = -error;
		task->on_return = NULL;
		return;
	}
	/* Like a real PMU it opens, and then counts nothing of use. */
	if (event.config >> 16 || options.vendor->weight(event.config & 0xff, event.config >> 8,
							 (struct class){ PLAIN }) == NO_RULE)
		warnx("no rule for config %#lx", event.config);
	event.attr.size = sizeof(event.attr);
	event.attr.type = PERF_TYPE_SOFTWARE;
	event.attr.config = PERF_COUNT_SW_DUMMY;
	call->rdi = pass_argument(task, &event.attr, sizeof(event.attr));
}

static void set_enabled(struct event *event, bool enabled)
{
	event->enabled = enabled;
	event->evicted &= !enabled;
}

static void enter_prctl(struct task *task, regs *call)
{
	int option = call->rdi;

	if (option != PR_TASK_PERF_EVENTS_ENABLE && option != PR_TASK_PERF_EVENTS_DISABLE)
		return;
	for (unsigned int fd = 0; fd < MAX_DESCRIPTORS; fd++) {
		struct event *event = event_at(task, fd);

		if (!event || event->owner != task->tid)
			continue;
		pmu_settle_event(event);
		set_enabled(event, option == PR_TASK_PERF_EVENTS_ENABLE);
	}
}

static void enter_ioctl(struct task *task, regs *call)
{
	struct event *event = event_at(task, call->rdi);
	bool whole_group = call->rdx & PERF_IOC_FLAG_GROUP;
	uint32_t request = call->rsi;

	if (!event || (request != PERF_EVENT_IOC_ENABLE && request != PERF_EVENT_IOC_DISABLE &&
		       request != PERF_EVENT_IOC_RESET))
		return;
	pmu_settle_event(event);
	for (event = whole_group ? event->leader : event; event;
	     event = whole_group ? event->next_sibling : NULL) {
		if (request == PERF_EVENT_IOC_RESET)
			event->count = 0;
		else
			set_enabled(event, request == PERF_EVENT_IOC_ENABLE);
	}
}

static void fill_group(const struct event *member, uint64_t *value, size_t stride)
{
	do {
		if (member->ours)
			*value = member->count;
		value += stride;
	} while ((member = member->next_sibling));
}

static void was_read(struct task *task, regs *result)
{
	struct event *event = event_at(task, task->saved.rdi);
	uint64_t words[4 + 3 * MAX_TASK_EVENTS], format;
	size_t size = result->rax, times, stride;

	if (!event || !size || size > sizeof(words))
		return;
	if (event->evicted) {
		result->rax = 0;
		return;
	}
	format = event->attr.read_format;
	times = __builtin_popcount(
		format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));
	stride = 1 + __builtin_popcount(format & (PERF_FORMAT_ID | PERF_FORMAT_LOST));
	tracee_read(task->tid, task->saved.rsi, words, size);
	if (format & PERF_FORMAT_GROUP) {
		event = event->leader;
		fill_group(event, &words[1 + times], stride);
	} else if (event->ours) {
		words[0] = event->count;
	}
	if (event->ours && format & PERF_FORMAT_TOTAL_TIME_ENABLED)
		words[1] = event->time_enabled;
	if (event->ours && format & PERF_FORMAT_TOTAL_TIME_RUNNING)
		words[times] = event->time_running;
	tracee_write(task->tid, task->saved.rsi, words, size);
}

static void enter_read(struct task *task, regs *call)
{
	const struct event *event = event_at(task, call->rdi);

	if (!event)
		return;
	pmu_settle_event(event);
	task->on_return = was_read;
}

static void enter_close(struct task *task, regs *call)
{
	task_close(task, call->rdi);
}

/* Work is put down to the CPU that a task is on, so settle before it moves. */
static void enter_set_affinity(struct task *task, regs *call)
{
	struct task *target = target_task(task, call->rdi);

	if (target)
		pmu_settle(target);
}

static void restore_arguments_only(struct task *task, regs *result)
{
}

static void enter_open_file(struct task *task, regs *call)
{
	char path[128] = "";
	const char *substitute;

	tracee_read(task->tid, call->rsi, path, sizeof(path) - 1);
	substitute = file_substitute(task, path);
	if (!substitute)
		return;
	call->rsi = pass_argument(task, substitute, strlen(substitute) + 1);
	task->on_return = restore_arguments_only;
}

static const struct {
	unsigned int number;
	void (*enter)(struct task *task, regs *call);
} handlers[] = {
	{ SYS_perf_event_open, enter_open_event },
	{ SYS_ioctl, enter_ioctl },
	{ SYS_prctl, enter_prctl },
	{ SYS_read, enter_read },
	{ SYS_close, enter_close },
	{ SYS_sched_setaffinity, enter_set_affinity },
	{ SYS_openat, enter_open_file },
};

void syscalls_filter(void)
{
	struct sock_filter code[ARRAY_SIZE(handlers) + 3] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		[ARRAY_SIZE(handlers) + 1] = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRACE),
	};
	struct sock_fprog filter = { ARRAY_SIZE(code), code };

	for (size_t index = 0; index < ARRAY_SIZE(handlers); index++)
		code[1 + index] = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K,
							       handlers[index].number,
							       ARRAY_SIZE(handlers) - index, 0);
	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
	    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter))
		err(TOOL_FAILED, "cannot install a seccomp filter");
}

void syscall_entered(struct task *task)
{
	regs call;

	if (!task->translated)
		return;
	call = task->saved = tracee_registers(task->tid);
	for (size_t index = 0; index < ARRAY_SIZE(handlers); index++)
		if (handlers[index].number == task->saved.orig_rax)
			handlers[index].enter(task, &call);
	if (memcmp(&call, &task->saved, sizeof(call)) != 0)
		tracee_set_registers(task->tid, &call);
}

void syscall_returned(struct task *task)
{
	regs result = tracee_registers(task->tid);

	if (result.rip)
		task->on_return(task, &result);
	task->on_return = NULL;
	result.rdi = task->saved.rdi;
	result.rsi = task->saved.rsi;
	tracee_set_registers(task->tid, &result);
}
