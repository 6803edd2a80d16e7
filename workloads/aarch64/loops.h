/* SPDX-License-Identifier: GPL-2.0-only */
/* The two loop shapes. *_FRAME counts the instructions that they execute whatever N is. */
#ifndef PERFVET_AARCH64_LOOPS_H
#define PERFVET_AARCH64_LOOPS_H

/* clang-format off */
#define LARGEST_PAGE 65536

#define FRAME_ENTER								\
	"	stp x29, x30, [sp, #-16]!\n"					\
	"	.cfi_def_cfa_offset 16\n"					\
	"	.cfi_offset x29, -16\n"						\
	"	.cfi_offset x30, -8\n"						\
	"	mov x29, sp\n"

#define FRAME_LEAVE								\
	"	ldp x29, x30, [sp], #16\n"					\
	"	.cfi_def_cfa_offset 0\n"					\
	"	.cfi_restore x29\n"						\
	"	.cfi_restore x30\n"						\
	"	ret\n"

/* One operation a turn. x9 counts from N down to 1, and outlives system calls. */
#define ROLLED_LOOP_FRAME 6
#define ROLLED_LOOP(before, body, after)					\
	FRAME_ENTER								\
	"	mov x9, x0\n"							\
	before									\
	"	cbz x9, 2f\n"							\
	"1:\n"									\
	body									\
	"	subs x9, x9, #1\n"						\
	"	b.ne 1b\n"							\
	"2:\n"									\
	after									\
	FRAME_LEAVE

#define UNROLLED_RUN(accumulators, times)					\
	"	.rept " times "\n"						\
	"	.irp acc, " accumulators "\n"					\
	"	operate \\acc\n"						\
	"	.endr\n"							\
	"	.endr\n"

#define UNROLLED_TAIL(bit, accumulators, times)					\
	"	tbz x0, #" bit ", 3f\n"						\
	UNROLLED_RUN(accumulators, times)					\
	"3:\n"

#define ACCUMULATORS "0, 1, 2, 3, 4, 5, 6, 7"

/*
 * UNROLL operations a turn, then a run for each bit of the remainder. `operation` names its
 * accumulator, 0 to 7, as \acc\(); it is a macro because clang's .rept would eat the \().
 */
#define UNROLLED_LOOP_FRAME (6 + UNROLL_LOG2)
#define UNROLLED_LOOP(before, operation, after)					\
	".macro operate acc\n" operation "\n.endm\n"				\
	FRAME_ENTER								\
	before									\
	"	lsr x9, x0, #" QUOTE(UNROLL_LOG2) "\n"				\
	"	cbz x9, 2f\n"							\
	"1:\n"									\
	UNROLLED_RUN(ACCUMULATORS, "8")						\
	"	subs x9, x9, #1\n"						\
	"	b.ne 1b\n"							\
	"2:\n"									\
	UNROLLED_TAIL("5", ACCUMULATORS, "4")					\
	UNROLLED_TAIL("4", ACCUMULATORS, "2")					\
	UNROLLED_TAIL("3", ACCUMULATORS, "1")					\
	UNROLLED_TAIL("2", "0, 1, 2, 3", "1")					\
	UNROLLED_TAIL("1", "4, 5", "1")						\
	UNROLLED_TAIL("0", "6", "1")						\
	after									\
	FRAME_LEAVE								\
	".purgem operate\n"
/* clang-format on */

#endif
