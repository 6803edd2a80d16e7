// SPDX-License-Identifier: GPL-2.0-only
/* The report for people: progress, then what went wrong, what was left out, and the totals. */
#include <perfvet/clock.h>
#include <perfvet/host_facts.h>
#include <perfvet/run.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CLEAR_LINE "\r\033[K"

static const enum verdict columns[] = { VERDICT_PASS, VERDICT_FAIL, VERDICT_KNOWN, VERDICT_SKIP,
					VERDICT_ERROR };

static bool on_terminal(void)
{
	const char *term = getenv("TERM");

	return isatty(STDOUT_FILENO) && !(term && !strcmp(term, "dumb"));
}

static void begin(const struct run *run)
{
	printf("perfvet %s: %zu checks, level %s, on Linux %s, %s\n", PERFVET_VERSION,
	       run->result_count, level_name(settings.level),
	       host_fact(run->host, "kernel", "release"), host_fact(run->host, "cpu", "name"));
}

static void progress(const struct run *run, const struct result *result)
{
	static u64 done;
	enum verdict verdict = result->outcome.verdict;
	bool terminal = on_terminal();

	/* Said at once, in case the machine does not live to the summary. */
	if (verdict > VERDICT_KNOWN && result->tally[verdict] == 1 &&
	    result->outcome.seed == settings.seed)
		printf("%s%s: %s\n", terminal ? CLEAR_LINE : "", verdict_name(verdict), result->id);
	if (terminal)
		printf(CLEAR_LINE "round %llu, %llu/%zu  %.50s", run->rounds,
		       done++ % run->result_count + 1, run->result_count, result->id);
	fflush(stdout);
}

static void print_areas(const struct run *run)
{
	printf("\n%-14s", "");
	for (size_t column = 0; column < ARRAY_SIZE(columns); column++)
		printf("%7s", verdict_name(columns[column]));
	putchar('\n');
	for (size_t i = 0; i < run->result_count;) {
		const char *area = run->results[i].check_case->check->area;
		size_t counts[VERDICTS] = {};

		while (i < run->result_count &&
		       !strcmp(run->results[i].check_case->check->area, area))
			counts[run->results[i++].outcome.verdict]++;
		printf("%-14s", area);
		for (size_t column = 0; column < ARRAY_SIZE(columns); column++)
			printf("%7zu", counts[columns[column]]);
		putchar('\n');
	}
}

/* The number of results with this one's verdict and cause, or 0 if one of them comes before it. */
static size_t group_size(const struct run *run, size_t index)
{
	const struct outcome *first = &run->results[index].outcome;
	size_t size = 0;

	for (size_t i = 0; i < run->result_count; i++) {
		const struct outcome *other = &run->results[i].outcome;

		if (other->verdict != first->verdict || strcmp(other->known, first->known) != 0 ||
		    (!*first->known && strcmp(other->reason, first->reason) != 0))
			continue;
		if (i < index)
			return 0;
		size++;
	}
	return size;
}

static void print_groups(const struct run *run, enum verdict verdict, const char *heading)
{
	if (run_total(run, verdict))
		printf("\n%s\n", heading);
	for (size_t i = 0; i < run->result_count; i++) {
		const struct outcome *outcome = &run->results[i].outcome;
		size_t size = outcome->verdict == verdict ? group_size(run, i) : 0;

		if (size && verdict == VERDICT_KNOWN)
			printf("%5zu  %s: %s\n", size, outcome->known, outcome->reason);
		else if (size)
			printf("%5zu  %s: %s\n", size, outcome->reason, outcome->remedy);
	}
}

static void print_failures(const struct run *run)
{
	/* Whoever asks for one check wants to see its values. */
	bool known_too = run->strict || run->result_count == 1;

	for (size_t i = 0; i < run->result_count; i++) {
		const struct result *result = &run->results[i];
		enum verdict verdict = result->outcome.verdict;

		if (verdict < VERDICT_KNOWN || (verdict == VERDICT_KNOWN && !known_too))
			continue;
		printf("\n%s: %s\n", verdict_name(verdict), result->id);
		result_explain(run, result, "    ", stdout);
	}
}

static void print_failure_rates(const struct run *run)
{
	u64 all_runs = 0, all_bad = 0;

	puts("\nFailure rates:");
	for (size_t i = 0; i < run->result_count; i++) {
		const struct result *result = &run->results[i];
		u64 runs = result_runs(result) - result->tally[VERDICT_SKIP];
		u64 bad = result->tally[VERDICT_FAIL] + result->tally[VERDICT_ERROR];

		if (bad)
			printf("%7.3g%%  %s: %llu fail and %llu error in %llu runs\n",
			       100.0 * bad / runs, result->id, result->tally[VERDICT_FAIL],
			       result->tally[VERDICT_ERROR], runs);
		all_runs += runs;
		all_bad += bad;
	}
	printf("%7.3g%%  all checks: %llu of %llu runs, not counting skips\n",
	       100.0 * all_bad / MAX(all_runs, 1), all_bad, all_runs);
}

static void end(const struct run *run)
{
	const char *unvalidated = run_unvalidated_reason(run);

	if (on_terminal())
		fputs(CLEAR_LINE, stdout);
	print_failures(run);
	print_areas(run);
	print_groups(run, VERDICT_KNOWN,
		     run->waivers.count ? "Known defects and waivers:" : "Known defects:");
	print_groups(run, VERDICT_SKIP, "Skipped:");
	if (run->rounds > 1)
		print_failure_rates(run);
	putchar('\n');
	if (unvalidated)
		printf("The CPU's counters were not validated: %s.\n", unvalidated);
	run_print_notes(run, "");
	for (size_t i = 0; i < run->problem_count; i++)
		puts(run->problems[i]);
	for (size_t column = 0; column < ARRAY_SIZE(columns); column++)
		printf("%s%zu %s", column ? ", " : "", run_total(run, columns[column]),
		       verdict_name(columns[column]));
	if (run->rounds > 1)
		printf(" (each check's worst of %llu rounds)", run->rounds);
	printf(" in %.1f s\n", (double)run->nanoseconds / SECOND);
}

const struct reporter terminal_reporter = { begin, progress, end };
