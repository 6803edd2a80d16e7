// SPDX-License-Identifier: GPL-2.0-only
#include <perfvet/clock.h>
#include <perfvet/emulator.h>
#include <perfvet/stream.h>
#include <perfvet/sysfile.h>
#include <perfvet/trouble.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#define STREAM_BYTES (64 << 10)
#define NATIVE_PERIOD (250 * MICROSECOND)
#define EMULATED_PERIOD (4 * MILLISECOND)
/* A period is this many times the shortest that the host can keep. */
#define MARGIN 4
#define PATIENCE 100
#define FIRST_PID_NAMESPACE_INODE 0xeffffffc

struct stream stream_open(struct perf_event_attr attr, pid_t tid, int cpu)
{
	struct event *event;

	/* Newer kernels ask for privilege for the kernel's frames, even where there can be none. */
	if (attr.sample_type & PERF_SAMPLE_CALLCHAIN && !feature_kernel_counting.present())
		attr.exclude_callchain_kernel = 1;
	event = event_open(attr, tid, cpu, NULL);

	return (struct stream){ event, ring_map(event, MAX(1, STREAM_BYTES / page_size())) };
}

void stream_close(struct stream stream)
{
	ring_unmap(stream.ring);
	event_close(stream.event);
}

static struct record *append(struct records *records)
{
	if (powerof2(records->count))
		records->at = reallocate(records->at, 2 * records->count + 1, sizeof(*records->at));
	return &records->at[records->count++];
}

struct records take_records(struct ring *ring)
{
	struct records records = {};
	u64 end = ring_head(ring);
	struct record record;

	/* No further: the page faults of this copying may be sampled themselves. */
	while (ring->tail != end && ring_next(ring, &record)) {
		void *bytes = memcpy(allocate(1, record.size), ring->copy, record.size);

		record_decode(append(&records), &ring->attr, bytes, record.size);
	}
	return records;
}

struct records take_samples(struct ring *ring)
{
	struct records all = take_records(ring), samples = records_of_type(all, PERF_RECORD_SAMPLE);

	for (size_t i = 0; i < all.count; i++) {
		if (all.at[i].type == PERF_RECORD_SAMPLE)
			continue;
		expect_equal(all.at[i].type, PERF_RECORD_SAMPLE, "type of record %zu", i);
		break;
	}
	free(all.at);
	return samples;
}

struct records records_of_type(struct records records, u32 type)
{
	struct records chosen = {};

	for (size_t i = 0; i < records.count; i++)
		if (records.at[i].type == type)
			*append(&chosen) = records.at[i];
	return chosen;
}

struct records records_of_task(struct records records, const struct task *task)
{
	struct records chosen = {};

	for (size_t i = 0; i < records.count; i++)
		if (records.at[i].tid == (u32)task->tid)
			*append(&chosen) = records.at[i];
	return chosen;
}

struct records records_at(struct records records, const void *start, size_t size)
{
	struct records chosen = {};

	for (size_t i = 0; i < records.count; i++)
		if (records.at[i].sample.addr - (uintptr_t)start < size)
			*append(&chosen) = records.at[i];
	return chosen;
}

struct records require_records(struct records records, size_t count, const char *what)
{
	if (!expect_equal(records.count, count, "%s", what)->ok)
		garbled("%s: there are %zu", what, records.count);
	return records;
}

const struct record *require_one(struct records records, const char *what)
{
	return require_records(records, 1, what).at;
}

void expect_counts(struct records samples, size_t count, u64 first, s64 step, const char *what)
{
	expect_equal(samples.count, count, "samples %s", what);
	for (size_t i = 0; i < samples.count; i++)
		if (!expect_equal(samples.at[i].reading.members[0].value, first + i * step,
				  "count in sample %zu %s", i, what)
			     ->ok)
			break;
}

void expect_name(const char *observed, const char *expected, const char *what)
{
	struct measurement *measurement =
		expect_true(!strcmp(observed, expected), "%s is '%s'", what, expected);

	if (!measurement->ok)
		snprintf(measurement->looks_like, sizeof(measurement->looks_like), "it is '%s'",
			 observed);
}

void expect_origin(const struct record *record, const struct task *task, int cpu, u64 since)
{
	const struct record_origin *origin = &record->origin;

	expect_equal(origin->pid, task->pid, "writer's pid in a record of type %u", record->type);
	expect_equal(origin->tid, task->tid, "writer's tid in a record of type %u", record->type);
	expect_equal(origin->cpu, cpu, "CPU in a record of type %u", record->type);
	expect_range(origin->time, RANGE(since, clock_now()), "time in a record of type %u",
		     record->type);
}

bool meter_strikes_at(const struct meter *meter, u64 ip)
{
	const struct workload *workload = workload_find(meter->workload);

	if (meter == &meter_breakpoint || meter == &meter_uprobe)
		return ip == (uintptr_t)workload->address;
	return ip >= (uintptr_t)workload->run && ip < (uintptr_t)workload->run_end;
}

const struct meter *meter_unlike(const struct meter *meter)
{
	return meter == &meter_watchpoint ? &meter_breakpoint : &meter_watchpoint;
}

char *fresh_pages(size_t count)
{
	size_t size = count * page_size();
	char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (pages == MAP_FAILED)
		broken("cannot map %zu pages: %m", count);
	/* Fails only on a kernel without huge pages. */
	madvise(pages, size, MADV_NOHUGEPAGE);
	MUST(madvise(pages, size, MADV_DONTNEED));
	return pages;
}

int away_cpu(void)
{
	return other_cpu() >= 0 ? other_cpu() : home_cpu();
}

bool in_first_pid_namespace(void)
{
	struct stat link;

	return !stat("/proc/self/ns/pid", &link) && link.st_ino == FIRST_PID_NAMESPACE_INODE;
}

static void rename_here(void *name)
{
	MUST(prctl(PR_SET_NAME, name));
}

void task_rename(struct task *task, const char *name)
{
	char copy[32];

	snprintf(copy, sizeof(copy), "%s", name);
	task_run(task, rename_here, copy, sizeof(copy));
}

const struct meter *timer_meters(size_t index)
{
	static const struct meter *const meters[] = { &meter_cpu_clock, &meter_task_clock, NULL };

	return meters[index];
}

u64 timer_period(void)
{
	u64 period = host_is_emulated() ? EMULATED_PERIOD : NATIVE_PERIOD;
	struct timespec resolution;
	s64 rate;

	/* Without high-resolution timers, a timer fires only at a tick. */
	MUST(clock_getres(CLOCK_MONOTONIC, &resolution));
	period = MAX(period, MARGIN * (u64)resolution.tv_nsec);
	if (sysfile_number(&rate, "/proc/sys/kernel/perf_event_max_sample_rate") && rate > 0)
		period = MAX(period, MARGIN * SECOND / rate);
	return period;
}

void run_until_written(const struct ring *ring, u64 bytes, u64 nanoseconds, task_function *step,
		       void *argument)
{
	u64 limit = clock_read(CLOCK_THREAD_CPUTIME_ID) + PATIENCE * nanoseconds;
	u64 start = ring_head(ring);

	while (ring_head(ring) - start < bytes && clock_read(CLOCK_THREAD_CPUTIME_ID) < limit)
		step(argument);
}
