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
	work(3);
	meter_work(BUSY_COMPANION, task_self(), 5);
	meter_work(IDLE_COMPANION, task_self(), 1);
	expect_ops(event_count(newcomer), 3, "count of the newcomer");
	expect_equal(event_count(busy), 7, "count of an earlier member");
	expect_equal(event_count(off), 0, "count of one that was never enabled");
}
