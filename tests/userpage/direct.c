// SPDX-License-Identifier: GPL-2.0-only
/* Reading a hardware counter without a system call: offset plus the sign-extended register. */
#include <perfvet/check.h>
#include <perfvet/sysfile.h>
#include <perfvet/user_page.h>

FIXTURE(userpage)
{
	struct event *event;
	struct ring *ring;
};

static struct event *open_direct(const struct meter *meter)
{
	struct perf_event_attr attr = ATTR(meter, .pinned = 1);

	user_page_request_direct(&attr);
	return event_open(attr, SELF, ANY_CPU, NULL);
}

/* RESET while running would meet page-offset-loses-sign. */
static void restart(const struct event *event)
{
	event_disable(event);
	event_reset(event);
	event_enable(event);
}

FIXTURE_SETUP(userpage)
{
	s64 allowed = 1;

	self->event = open_direct(check_meter());
	self->ring = ring_map(self->event, 0);
	sysfile_number(&allowed, "/proc/sys/kernel/perf_user_access");
	if (!allowed || !self->ring->page->cap_user_rdpmc)
		unavailable("direct counter reads are off",
			    "write 1 to /sys/devices/cpu/rdpmc, or set kernel.perf_user_access=1");
	restart(self->event);
}

FIXTURE_TEARDOWN(userpage)
{
}

static struct page_view expect_direct(struct event *event, struct ring *ring, u64 units,
				      const char *when)
{
	u64 before = event_count(event);
	struct page_view view = user_page_read(ring->page);
	u64 after = event_count(event);

	expect_true(view.direct, "the page names a counter %s", when);
	expect_range(view.count, RANGE(before, after), "direct count against read() %s", when);
	expect_ops(view.count, units, "direct count %s", when);
	return view;
}

/* The kernel starts a counter far below zero, so a missing sign extension is off by 2^width. */
CHECK(userpage, direct_read_equals_read, "A direct read gives the work done, with no system call",
      .with = METER_HARDWARE)
{
	struct page_view view;

	work(3);
	expect_ops(user_page_read(self->ring->page).count, 3, "direct count before any read()");
	work(2);
	view = expect_direct(self->event, self->ring, 5, "after more work");
	expect_range(view.width, RANGE(32, 64), "width of the counter");
}

CHECK(userpage, direct_read_survives_a_switch, "It stays right when another task had the counter",
      .with = METER_HARDWARE)
{
	struct task *other = spawn(task_self());
	struct event *theirs = OPEN_ON(other, meter);

	take_turns(task_self(), 1, other, 2, 4);
	expect_direct(self->event, self->ring, 4, "after context switches");
	expect_ops(event_count(theirs), 8, "count of the other task");
}

CHECK(userpage, direct_read_survives_a_migration, "It stays right on another CPU",
      .with = METER_HARDWARE, .needs = { &feature_two_cpus })
{
	work(2);
	task_pin(task_self(), other_cpu());
	work(3);
	expect_direct(self->event, self->ring, 5, "after a migration");
}

CHECK(userpage, direct_read_follows_ioctls, "It follows RESET, DISABLE and ENABLE",
      .with = METER_HARDWARE)
{
	struct page_view view;

	work(4);
	restart(self->event);
	work(1);
	expect_direct(self->event, self->ring, 1, "after RESET");
	event_disable(self->event);
	work(2);
	view = user_page_read(self->ring->page);
	expect_equal(view.index, 0, "index after DISABLE");
	expect_equal(view.count, event_count(self->event), "offset after DISABLE");
	event_enable(self->event);
	work(2);
	expect_direct(self->event, self->ring, 3, "after ENABLE");
}

CHECK(userpage, each_page_names_its_own_counter, "Two events are read from two counters",
      .with = METER_HARDWARE, .without = METER_MODEL_EVENT)
{
	struct event *second;
	struct ring *ring;
	u32 first_index;

	work(3);
	second = open_direct(meter);
	ring = ring_map(second, 0);
	work(2);
	first_index = expect_direct(self->event, self->ring, 5, "of the first event").index;
	expect_true(expect_direct(second, ring, 2, "of the second event").index != first_index,
		    "the indexes differ");
}

/*
 * Reading the counter leaves the kernel with its raw value, where starting it leaves a negative
 * one. The offset in the page must suit a sign-extended register either way.
 */
static void expect_right_at_once(const struct meter *meter, struct event *event, struct ring *ring,
				 u64 units)
{
	struct page_view view = user_page_read(ring->page);

	excuse(expect_ops(view.count, units, "direct count"), &defect_page_offset_loses_sign,
	       view.width < 64 && meter_reads(meter, view.count + (1ULL << view.width), units));
	control(true);
	task_reschedule();
	expect_direct(event, ring, units, "after a context switch");
	control(false);
}

CHECK(userpage, direct_read_after_reset,
      "A direct read is right just after RESET of a running event", .with = METER_HARDWARE)
{
	/* A stray context switch would rewrite the page, and hide what RESET left in it. */
	for (int i = 0; i < 4; i++) {
		work(2);
		event_reset(self->event);
		work(1);
		expect_right_at_once(meter, self->event, self->ring, 1);
	}
}

CHECK(userpage, direct_read_after_a_late_mmap, "It is right if the event is mapped after a read()",
      .with = METER_HARDWARE)
{
	ring_unmap(self->ring);
	work(2);
	event_count(self->event);
	self->ring = ring_map(self->event, 0);
	work(1);
	expect_right_at_once(meter, self->event, self->ring, 3);
}
