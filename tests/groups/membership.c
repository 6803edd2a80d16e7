// SPDX-License-Identifier: GPL-2.0-only
/* A change of a group's members makes the kernel rebuild it; the others must count on. */
#include <perfvet/check.h>

AREA(groups);

CHECK(groups, members_outlive_their_leader, "Once their leader is closed, members count singly",
      .without = METER_SLOW)
{
	struct event *leader = OPEN(&meter_dummy, .disabled = 1);
	struct event *member = OPEN_IN(leader, meter), *busy = OPEN_IN(leader, BUSY_COMPANION);
	struct event *off = OPEN_IN(leader, IDLE_COMPANION, .disabled = 1);

	event_enable(leader);
	work(2);
	event_close(leader);
	/* Nothing promises that they run on without a break. */
	task_reschedule();
	work(3);
	meter_work(BUSY_COMPANION, task_self(), 7);
	meter_work(IDLE_COMPANION, task_self(), 1);
	expect_ops(event_count(member), 5, "count of a member");
	expect_equal(event_count(busy), 7, "count of another");
	expect_equal(event_count(off), 0, "count of one that was never enabled");
}

/* A hardware event moves the software group that it joins to its own PMU. */
CHECK(groups, newcomer_changes_no_member, "Members keep their counts and states when another joins",
      .without = METER_SLOW)
{
	struct event *leader = OPEN(&meter_dummy, .disabled = 1);
	struct event *busy = OPEN_IN(leader, BUSY_COMPANION);
	struct event *off = OPEN_IN(leader, IDLE_COMPANION, .disabled = 1), *newcomer;

	event_enable(leader);
	meter_work(BUSY_COMPANION, task_self(), 2);
	event_disable(leader);
	newcomer = OPEN_IN(leader, meter);
	event_enable(leader);
	/* In the order of opening: QEMU flags a later watchpoint again when an earlier one hits. */
	meter_work(BUSY_COMPANION, task_self(), 5);
	meter_work(IDLE_COMPANION, task_self(), 1);
	work(3);
	expect_ops(event_count(newcomer), 3, "count of the newcomer");
	expect_equal(event_count(busy), 7, "count of an earlier member");
	expect_equal(event_count(off), 0, "count of one that was never enabled");
}

CHECK(groups, every_position_counts, "Each member of a large group runs, wherever it stands",
      .only = &meter_page_faults)
{
	const u64 format = PERF_FORMAT_GROUP, size = 9;
	struct event *leader = OPEN(meter, .disabled = 1, .read_format = format);
	struct reading reading;

	for (u64 i = 1; i < size; i++)
		OPEN_IN(leader, meter);
	event_enable(leader);
	work(2);
	event_disable(leader);
	reading = event_read(leader);
	expect_equal(reading.count, size, "members");
	expect_ops(reading.members[0].value, 2, "count of the leader");
	for (u64 i = 1; i < reading.count; i++)
		expect_equal(reading.members[i].value, reading.members[0].value,
			     "count of member %llu", i);
}
