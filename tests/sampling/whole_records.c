// SPDX-License-Identifier: GPL-2.0-only
/* Samples in which every word has a known value, so that no damage to one can hide. */
#include <perfvet/check.h>
#include <perfvet/stream.h>
#include <perfvet/tracefs.h>
#include <sys/syscall.h>

AREA(sampling);

#define BATCH 32

/* A sample has seven words and a page a power of two, so seven laps split it at every word. */
CHECK(sampling, split_sample_is_whole, "A sample is whole wherever the buffer's end splits it",
      .only = &meter_watchpoint)
{
	const u64 words = 7, size = words * sizeof(u64);
	struct event *event =
		OPEN(meter, MONOTONIC, .sample_period = 1,
		     .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR |
				    PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_READ);
	struct ring *ring = ring_map(event, 1);
	u64 id = event_id(event), done = 0, damaged = 0, misdated = 0;

	for (u64 batch = 0; batch * BATCH * size < words * ring->size; batch++) {
		u64 earliest = clock_now(), latest;

		work(BATCH);
		latest = clock_now();
		for_each_record(ring, record) {
			const struct record_origin *origin = &record.origin;

			damaged += record.reading.members[0].value != ++done ||
				   record.size != size || origin->pid != (u32)getpid() ||
				   origin->tid != (u32)gettid() || origin->id != id ||
				   origin->stream_id != id ||
				   record.sample.addr != event->attr.bp_addr;
			misdated += origin->time < earliest || origin->time > latest;
			earliest = origin->time;
		}
	}
	expect_equal(done, event_count(event), "samples");
	expect_equal(damaged, 0, "samples with a wrong field");
	expect_equal(misdated, 0, "samples with a time out of order");
}

CHECK(sampling, raw_holds_the_arguments, "A system call's raw data ends in its arguments",
      .only = &meter_tracepoint)
{
	struct perf_event_attr attr = { .sample_period = 1, .sample_type = PERF_SAMPLE_RAW };
	struct refusal refusal = tracepoint_find("syscalls/sys_enter_lseek", &attr);
	/* No file has that descriptor, so the call does nothing. */
	const u64 passed[] = { INT32_MAX, check_random(), SEEK_END };
	u64 seen[ARRAY_SIZE(passed)];
	const struct sample *sample;
	struct stream stream;

	if (refusal.reason)
		unavailable(refusal.reason, refusal.remedy);
	stream = stream_open(attr, SELF, ANY_CPU);
	syscall(SYS_lseek, passed[0], passed[1], passed[2]);
	event_disable(stream.event);
	sample = &require_one(take_samples(stream.ring), "samples")->sample;
	/* Four bytes of padding follow, to make whole words with the size that comes first. */
	if (!expect_at_least(sample->raw_size, sizeof(seen) + sizeof(u32), "size of the data")->ok)
		return;
	memcpy(seen, (const char *)sample->raw + sample->raw_size - sizeof(u32) - sizeof(seen),
	       sizeof(seen));
	for (size_t i = 0; i < ARRAY_SIZE(passed); i++)
		expect_equal(seen[i], passed[i], "argument %zu", i + 1);
}
