// SPDX-License-Identifier: GPL-2.0-only
/* PERF_FORMAT_GROUP: every member in one read, in the order that they were opened. */
#include <perfvet/check.h>

#define FORMAT (PERF_FORMAT_GROUP | PERF_FORMAT_ID | FORMAT_TIMES)

enum {
	LEADER,
	MEMBER,
	IDLE,
	MEMBERS
};

AREA(groups);

struct group {
	struct event *events[MEMBERS];
};

/* A watchpoint leads, so that the meter is not the first value. */
static struct group open_group(const struct meter *meter, const struct task *task, bool inherit)
{
	struct group group = { { OPEN_ON(task, BUSY_COMPANION, .disabled = 1, .inherit = inherit,
					 .read_format = FORMAT) } };

	group.events[MEMBER] = event_open(ATTR(meter, .inherit = inherit, .read_format = FORMAT),
					  task->tid, ANY_CPU, group.events[LEADER]);
	group.events[IDLE] =
		event_open(ATTR(IDLE_COMPANION, .inherit = inherit, .read_format = FORMAT_TIMES),
			   task->tid, ANY_CPU, group.events[LEADER]);
	event_enable(group.events[LEADER]);
	return group;
}

static void group_work(struct task *task, u64 hits, u64 units)
{
	meter_work(BUSY_COMPANION, task, hits);
	task_work(task, units);
}

static struct reading expect_group(const struct group *group, int through, u64 hits, u64 units,
				   const char *when)
{
	struct reading reading = event_read(group->events[through]);

	if (!expect_equal(reading.count, MEMBERS, "members %s", when)->ok)
		return reading;
	expect_equal(reading.members[LEADER].value, hits, "count of the leader %s", when);
	expect_ops(reading.members[MEMBER].value, units, "count of the member %s", when);
	expect_equal(reading.members[IDLE].value, 0, "count of the idle member %s", when);
	for (int i = 0; i < MEMBERS; i++)
		expect_true(reading.members[i].id == event_id(group->events[i]),
			    "value %d has the id of event %d", i, i);
	return reading;
}

CHECK(groups, one_read_has_every_member,
      "A running group reads alike through its leader and a member")
{
	struct group group = open_group(meter, task_self(), false);

	group_work(task_self(), 11, 3);
	expect_group(&group, LEADER, 11, 3, "through the leader");
	work(4);
	expect_group(&group, MEMBER, 11, 7, "through a member");
}

CHECK(groups, times_match_a_single_read, "A sleeping task's group read has a single read's times")
{
	struct task *child = spawn(task_self());
	struct group group = open_group(meter, child, false);
	struct reading whole, single;

	task_spin(child, 10);
	task_wait_asleep(child);
	whole = event_read(group.events[LEADER]);
	single = event_read(group.events[IDLE]);
	expect_spun(whole.enabled, 10, "time enabled of the group");
	expect_equal(whole.enabled, single.enabled, "time enabled against a member's");
	expect_equal(whole.running, single.running, "time running against a member's");
}

CHECK(groups, times_are_current_while_running, "A running task's group read has the time up to now")
{
	struct group group = open_group(meter, task_self(), false);
	struct reading before, whole, after;

	task_spin(task_self(), 3);
	before = event_read(group.events[IDLE]);
	task_spin(task_self(), 2);
	whole = event_read(group.events[LEADER]);
	after = event_read(group.events[IDLE]);
	expect_spun(whole.enabled - before.enabled, 2, "time enabled since a member's read");
	expect_range(whole.running, RANGE(before.running, after.running), "time running");
}

CHECK(groups, read_outlives_the_target, "After the target's exit every member has its final count")
{
	struct task *child = spawn(task_self());
	struct group group = open_group(meter, child, false);

	group_work(child, 11, 3);
	expect_group(&group, LEADER, 11, 3, "before the exit");
	group_work(child, 2, 4);
	task_exit(child);
	expect_group(&group, LEADER, 13, 7, "after the exit");
}

CHECK(groups, read_sums_over_children, "An inherited group's read has each member's total")
{
	struct group group = open_group(meter, task_self(), true);
	struct task *a = spawn(task_self()), *b = spawn_thread(task_self());

	group_work(task_self(), 10, 1);
	group_work(a, 20, 2);
	group_work(b, 40, 4);
	expect_group(&group, LEADER, 70, 7, "with two children alive");
	task_exit(a);
	group_work(b, 5, 3);
	expect_group(&group, LEADER, 75, 10, "after one exit");
	task_exit(b);
	expect_group(&group, MEMBER, 75, 10, "after both exits");
}

CHECK(groups, times_sum_over_children, "An inherited group's times are sums too")
{
	struct group group = open_group(meter, task_self(), true);
	struct task *a = spawn(task_self()), *b = spawn(task_self());
	struct reading whole, single;

	task_spin(a, 10);
	task_spin(b, 15);
	task_exit(a);
	event_disable(group.events[LEADER]);
	whole = event_read(group.events[LEADER]);
	single = event_read(group.events[IDLE]);
	expect_spun(whole.enabled, 25, "time enabled of the group");
	expect_equal(whole.enabled, single.enabled, "time enabled against a member's");
	expect_equal(whole.running, single.running, "time running against a member's");
}

CHECK(groups, ioctls_reach_children, "The leader stops, and the flag resets, every child's group")
{
	struct group group = open_group(meter, task_self(), true);
	struct task *child = spawn(task_self());

	group_work(child, 9, 4);
	event_ioctl(group.events[LEADER], PERF_EVENT_IOC_RESET, PERF_IOC_FLAG_GROUP);
	group_work(child, 5, 2);
	event_disable(group.events[LEADER]);
	group_work(child, 1, 1);
	expect_group(&group, LEADER, 5, 2, "after RESET and DISABLE");
}

CHECK(groups, closed_member_leaves_the_read,
      "Closing a member leaves the others in order, counting")
{
	struct event *leader = OPEN(BUSY_COMPANION, .disabled = 1, .read_format = FORMAT);
	struct event *closed = OPEN_IN(leader, IDLE_COMPANION), *kept = OPEN_IN(leader, meter);
	struct reading reading;

	event_enable(leader);
	group_work(task_self(), 6, 2);
	event_close(closed);
	group_work(task_self(), 5, 1);
	reading = event_read(leader);
	if (!expect_equal(reading.count, 2, "members")->ok)
		return;
	expect_equal(reading.members[0].value, 11, "count of the leader");
	expect_ops(reading.members[1].value, 3, "count of the member that is left");
	expect_true(reading.members[1].id == event_id(kept), "the second value has its id");
}

CHECK(groups, mismatched_member_is_refused,
      "A member must share its leader's task and CPU, unpinned", .only = &meter_page_faults)
{
	struct event *leader = OPEN(meter, .read_format = FORMAT);
	struct event *member = OPEN_IN(leader, meter);
	struct task *other = spawn(task_self());

	expect_equal(event_open_error(ATTR(meter), other->tid, ANY_CPU, leader), EINVAL,
		     "errno for another task");
	expect_equal(event_open_error(ATTR(meter), SELF, home_cpu(), leader), EINVAL,
		     "errno for another CPU");
	expect_equal(event_open_error(ATTR(meter, .pinned = 1), SELF, ANY_CPU, leader), EINVAL,
		     "errno for a pinned member");
	expect_equal(event_open_error(ATTR(meter, .inherit = 1), SELF, ANY_CPU, leader), EINVAL,
		     "errno for an inherited member of a plain leader");
	expect_equal(event_open_error(ATTR(meter), SELF, ANY_CPU, member), EINVAL,
		     "errno for a member as leader");
	expect_equal(event_read(leader).count, 2, "members after the refusals");
}
