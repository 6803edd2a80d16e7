// SPDX-License-Identifier: GPL-2.0-only
/* Branch workloads: one branch of the class in a loop, whose own branch is in the manifest too. */
#include "../internal.h"

#define NO_SEED 0, ""

/* `taken` is how many of the n branches are taken. */
#define CONDITIONAL(name, seed, branch, taken)                                                 \
	ASM_FUNCTION(workload_branch_##name,                                                   \
		     ROLLED_LOOP(SNIPPET_TEXT(seed),                                           \
				 SNIPPET_TEXT(branch) SNIPPET_TEXT(FALL_THROUGH), ""));        \
	static struct manifest name##_manifest(const struct workload *workload, u64 n)         \
	{                                                                                      \
		return with_outcomes(                                                          \
			rolled_loop_manifest(n, SNIPPET_LENGTH(seed), SNIPPET_LENGTH(branch)), \
			(taken));                                                              \
	}

static struct manifest with_outcomes(struct manifest manifest, u64 taken)
{
	u64 not_taken = manifest.operations - taken;

	manifest.branches[BRANCH_TAKEN] += taken;
	manifest.branches[BRANCH_NOT_TAKEN] += not_taken;
	manifest.instructions += not_taken * SNIPPET_LENGTH(FALL_THROUGH);
	return manifest;
}

/* Replays the generator, so it takes time in proportion to n. */
static u64 count_heads(u64 n)
{
	u64 state = n, heads = 0;

	while (n--) {
		state = state * RANDOM_MULTIPLIER + RANDOM_INCREMENT;
		heads += state >> 63;
	}
	return heads;
}

CONDITIONAL(taken, NO_SEED, ALWAYS_TAKEN, n)
CONDITIONAL(not_taken, NO_SEED, NEVER_TAKEN, 0)
CONDITIONAL(alternating, NO_SEED, TAKEN_IF_EVEN, n / 2)
CONDITIONAL(random, RANDOM_SEED, TAKEN_AT_RANDOM, count_heads(n))

static struct manifest coin_toss_manifest(const struct workload *workload, u64 n)
{
	struct manifest manifest = random_manifest(workload, n);

	manifest.coin_tosses = n;
	return manifest;
}

ASM_FUNCTION(workload_branch_indirect,
	     ROLLED_LOOP(SNIPPET_TEXT(INDIRECT_TARGET), SNIPPET_TEXT(INDIRECT_JUMP), ""));

static struct manifest indirect_manifest(const struct workload *workload, u64 n)
{
	struct manifest manifest = rolled_loop_manifest(n, SNIPPET_LENGTH(INDIRECT_TARGET),
							SNIPPET_LENGTH(INDIRECT_JUMP));

	manifest.branches[BRANCH_INDIRECT] += n;
	return manifest;
}

ASM_FUNCTION(workload_callee, SNIPPET_TEXT(EMPTY_FUNCTION));
ASM_FUNCTION(workload_branch_call, ROLLED_LOOP("", SNIPPET_TEXT(CALL(workload_callee)), ""));

struct manifest call_manifest(const struct workload *workload, u64 n)
{
	struct manifest manifest = rolled_loop_manifest(
		n, 0, SNIPPET_LENGTH(CALL(any)) + SNIPPET_LENGTH(EMPTY_FUNCTION));

	manifest.branches[BRANCH_CALL] += n;
	manifest.branches[BRANCH_RETURN] += n;
	return manifest;
}

#define BRANCH(name, counts)                                                              \
	{                                                                                 \
		.id = "branch." #name, RUNS(workload_branch_##name), .manifest = (counts) \
	}

static const struct workload workloads[] = {
	BRANCH(taken, taken_manifest),
	BRANCH(not_taken, not_taken_manifest),
	BRANCH(alternating, alternating_manifest),
	BRANCH(random, coin_toss_manifest),
	BRANCH(indirect, indirect_manifest),
	BRANCH(call, call_manifest),
};

const struct workload_set branch_workloads = { workloads, ARRAY_SIZE(workloads) };
