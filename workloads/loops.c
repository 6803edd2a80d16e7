// SPDX-License-Identifier: GPL-2.0-only
/* What the two loop shapes retire. Their branches are alike on every architecture. */
#include "internal.h"

/* A branch skips the loop if it has no turns; a decrement and a branch end each turn. */
static struct manifest loop_manifest(u64 n, u64 turns)
{
	return (struct manifest){
		.instructions = 2 * turns,
		.operations = n,
		.branches = {
			[BRANCH_TAKEN] = turns ? turns - 1 : 1,
			[BRANCH_NOT_TAKEN] = turns ? 2 : 0,
			[BRANCH_RETURN] = 1,
		},
	};
}

struct manifest rolled_loop_manifest(u64 n, unsigned int once, unsigned int each)
{
	struct manifest manifest = loop_manifest(n, n);

	manifest.instructions += ROLLED_LOOP_FRAME + once + n * each;
	return manifest;
}

struct manifest unrolled_loop_manifest(u64 n, unsigned int vector, unsigned int scalar)
{
	struct manifest manifest = loop_manifest(n, n / UNROLL);
	/* Each bit of the remainder has a run of operations, skipped if the bit is clear. */
	unsigned int runs = __builtin_popcountll(n % UNROLL);

	manifest.instructions += UNROLLED_LOOP_FRAME + vector + scalar + n;
	manifest.branches[BRANCH_NOT_TAKEN] += runs;
	manifest.branches[BRANCH_TAKEN] += UNROLL_LOG2 - runs;
	manifest.vector_setup = vector;
	return manifest;
}
