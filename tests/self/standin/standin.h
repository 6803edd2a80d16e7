/* SPDX-License-Identifier: GPL-2.0-only */
/* The parts of the stand-in PMU. It shares no code and no data with perfvet's models. */
#ifndef STANDIN_H
#define STANDIN_H

#include "../stepper/tracee.h"
#include "translate.h"
#include <linux/perf_event.h>
#include <sched.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define MAX_DESCRIPTORS 1024
#define MAX_TASK_EVENTS 256

/* vendors.c: what a CPU counts. */

#define NO_RULE (-1)

struct vendor {
	const char *name, *vendor_id;
	unsigned int family, model;
	unsigned int counters;
	bool fixed_counters; /* one for instructions and one for cycles */
	uint64_t generic[PERF_COUNT_HW_BRANCH_MISSES + 1]; /* raw configs; 0 if there is none */
	unsigned int paired_event;			   /* takes two counters */
	int (*weight)(unsigned int event, unsigned int umask, struct class class);
};

const struct vendor *vendor_find(const char *name);

/* faults.c: what it counts when it is broken. */

struct fault {
	const char *name;
	double (*weigh)(uint64_t config, struct class class);
	double ceiling; /* on what one stretch of work adds; 0 for none */
};

const struct fault *fault_find(const char *name);
/* How a member of a group counts on a CPU: by the chosen fault, or else by the rules. */
const struct fault *fault_at(uint64_t config, int cpu, int member);

/* main.c */

extern struct options {
	const struct vendor *vendor;
	const struct fault *fault;
	long faulty_cpu, faulty_config, faulty_member; /* -1 for all */
	bool without_avx512;
} options;

/* pmu.c: events, counters and counting. */

struct event {
	struct perf_event_attr attr; /* as the program gave it */
	bool ours;		     /* else the kernel counts it, and we just track its group */
	uint64_t config;	     /* raw */
	int cpu;
	pid_t owner;
	struct event *leader, *next_sibling;
	unsigned int references;
	bool enabled, evicted;
	double count;
	uint64_t time_enabled, time_running;
};

struct descriptors {
	unsigned int references;
	struct event *events[MAX_DESCRIPTORS];
};

struct task {
	pid_t tid;
	bool announced, attached; /* by its parent's stop, by its own first stop */
	bool starting;		  /* between exec and its first instruction */
	bool translated;	  /* false if it runs another program */
	struct user_regs_struct saved;
	void (*on_return)(struct task *task, struct user_regs_struct *registers);
	struct descriptors *descriptors;
	int file; /* the memfd behind the last file that we made up for it */

	struct task_memory *memory;
	uint64_t settled[MAX_CLASSES], settled_faults, settled_time;
	uint64_t into_turn;
	int64_t until_interrupt;
	struct event
		*events[MAX_TASK_EVENTS]; /* those that count it, in the order of their turns */
	unsigned int event_count;
};

extern struct task *tasks[MAX_TASKS];
extern unsigned int task_count;
extern uint64_t interrupts[CPU_SETSIZE];

/* Adds what the task did since the last call to its events. Call it before anything changes. */
void pmu_settle(struct task *task);
void pmu_settle_event(const struct event *event);
/* Whether an empty PMU has room for that group, which may be NULL, and the event. */
bool pmu_accepts(const struct event *leader, const struct event *event);
void pmu_attach(struct event *event, struct task *task);
void pmu_release(struct event *event);
void pmu_inherit(const struct task *parent, struct task *child, bool thread);
void pmu_exec(struct task *task);

/* tasks.c */

struct task *task_find(pid_t tid);
struct task *task_add(pid_t tid);
bool task_has_event(const struct task *task, const struct event *event);
void task_add_event(struct task *task, struct event *event);
void task_drop_event(struct task *task, const struct event *event);
void task_inherit(struct task *parent, struct task *child, bool thread);
void task_close(struct task *task, unsigned int fd);
void task_exec(struct task *task);
void task_remove(struct task *task);

/* program.c: gets a program going on translated code. */

void program_load(const char *path);
void program_start(struct task *task);
/* Handles a SIGSEGV. False if it is the program's own. */
bool program_resume(struct task *task);

/* syscalls.c */

void syscalls_filter(void);
void syscall_entered(struct task *task);
void syscall_returned(struct task *task);

/* files.c */

/* What to open instead of `path`, or NULL. */
const char *file_substitute(struct task *task, const char *path);

#endif
