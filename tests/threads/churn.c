// SPDX-License-Identifier: GPL-2.0-only
/* Threads that come and go, as a monitor of a server sees them. */
#include <perfvet/check.h>

#define LIVE 3
#define MOST_THREADS 200

AREA(threads);

struct watched {
	struct task *thread;
	struct event *event;
	u64 units;
};

static u64 finish(struct watched *watched)
{
	u64 count;

	task_exit(watched->thread);
	count = event_count(watched->event);
	expect_task_ops(watched->thread, count, watched->units, "count of an exited thread");
	event_close(watched->event);
	return count;
}

/*
 *   monitor --- server -+- thread --- thread --- ...   each started by a live one
 *                       +- thread
 */
CHECK(threads, own_counts_add_up_to_the_total,
      "Per-thread events are right, and sum to the inherited one", .without = METER_SLOW,
      .needs = { &feature_twin_events })
{
	struct task *server = spawn(task_self());
	struct event *total = OPEN_ON(server, meter, .inherit = 1);
	struct watched live[LIVE] = {};
	u64 units = 0, sum = 0;

	for (size_t i = 0; i < SIZED(9, MOST_THREADS); i++) {
		struct watched *slot = &live[i % LIVE];
		struct task *thread = spawn_thread(live[(i + 1) % LIVE].thread ?: server);

		if (slot->thread)
			sum += finish(slot);
		*slot = (struct watched){ thread, OPEN_ON(thread, meter) };
		for (int turn = 0; turn < 2; turn++) {
			struct watched *worker = &live[check_random() % MIN(i + 1, LIVE)];

			task_work(worker->thread, 1 + turn);
			worker->units += 1 + turn;
			units += 1 + turn;
		}
		expect_ops(event_count(total), units, "inherited total with thread %zu", i);
	}
	for (size_t i = 0; i < LIVE; i++)
		sum += finish(&live[i]);
	expect_ops(sum, units, "sum of the threads' counts");
	expect_range(event_count(total), RANGE(sum, meter_range(meter, NULL, units).max),
		     "inherited total against that sum");
}

static void *do_work(void *work)
{
	const struct work *plan = work;

	workload_run(plan->workload, plan->operations);
	return NULL;
}

struct burst {
	struct work work;
	u64 threads;
	bool *done;
};

static void run_short_threads(void *argument)
{
	struct burst *burst = argument;

	for (u64 i = 0; i < burst->threads; i++) {
		pthread_t thread;

		if (pthread_create(&thread, NULL, do_work, &burst->work) ||
		    pthread_join(thread, NULL))
			broken("cannot run a thread");
	}
	__atomic_store_n(burst->done, true, __ATOMIC_RELEASE);
}

/* An exit moves a count from the thread to the total; a read must see it exactly once. */
CHECK(threads, total_never_dips_or_overshoots, "Reads that race with short-lived threads only grow",
      .with = METER_EXACT, .without = METER_SWAP_BLIND)
{
	struct burst burst = { meter_plan(meter, 3), SIZED(40, 2000),
			       allocate_shared(sizeof(bool)) };
	struct event *event = OPEN(meter, .inherit = 1);
	struct task *server = spawn(task_self());
	u64 last = 0, dips = 0, highest = 0;

	if (other_cpu() >= 0)
		task_pin(server, other_cpu());
	task_start(server, run_short_threads, &burst, sizeof(burst));
	while (!__atomic_load_n(burst.done, __ATOMIC_ACQUIRE)) {
		u64 count = event_count(event);

		dips += count < last;
		highest = MAX(highest, count);
		last = count;
		if (other_cpu() < 0)
			sched_yield();
	}
	task_wait(server);
	task_exit(server);
	expect_equal(dips, 0, "reads below the one before");
	expect_range(highest, RANGE(0, 3 * burst.threads), "highest read");
	expect_ops(event_count(event), 3 * burst.threads, "total");
}

CHECK(threads, parallel_work_adds_up, "Threads that work at once on two CPUs lose nothing",
      .needs = { &feature_two_cpus })
{
	u64 scale = meter->traits & METER_EXACT ? SIZED(100, 5000) : SIZED(2, 50);
	struct event *event = OPEN(meter, .inherit = 1);
	struct task *threads[4];

	for (size_t i = 0; i < ARRAY_SIZE(threads); i++) {
		threads[i] = spawn_thread(task_self());
		task_pin(threads[i], i % 2 ? other_cpu() : home_cpu());
	}
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++) {
		struct work plan = meter_plan(meter, scale << i);

		task_start(threads[i], work_do, &plan, sizeof(plan));
	}
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		task_wait(threads[i]);
	expect_ops(event_count(event), 15 * scale, "total");
}

CHECK(threads, process_exit_keeps_every_count,
      "Threads that die with their process are in the total")
{
	struct event *event = OPEN(meter, .inherit = 1);
	struct task *server = spawn(task_self());

	task_work(server, 1);
	task_work(spawn_thread(server), 2);
	task_work(spawn_thread(server), 4);
	task_exit(server);
	expect_ops(event_count(event), 7, "total");
}

static void open_and_keep(void *argument)
{
	struct event **event = argument;

	*event = event_open(ATTR(check_meter()), task_at(0)->tid, ANY_CPU, NULL);
}

CHECK(threads, event_outlives_its_opener,
      "An event counts on after the thread that opened it exits")
{
	struct task *opener = spawn_thread(task_self());
	struct event *event;

	task_run(opener, open_and_keep, &event, sizeof(struct event *));
	work(2);
	task_work(opener, 4);
	task_exit(opener);
	work(3);
	expect_ops(event_count(event), 5, "count");
}
