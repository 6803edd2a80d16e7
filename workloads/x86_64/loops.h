/* SPDX-License-Identifier: GPL-2.0-only */
/* The two loop shapes. *_FRAME counts the instructions that they execute whatever N is. */
#ifndef PERFVET_X86_64_LOOPS_H
#define PERFVET_X86_64_LOOPS_H

/* clang-format off */
#define LARGEST_PAGE 4096

#define FRAME_ENTER								\
	"	push %rbp\n"							\
	"	.cfi_def_cfa_offset 16\n"					\
	"	.cfi_offset %rbp, -16\n"					\
	"	mov %rsp, %rbp\n"						\
	"	.cfi_def_cfa_register %rbp\n"

#define FRAME_LEAVE								\
	"	pop %rbp\n"							\
	"	.cfi_def_cfa %rsp, 8\n"						\
	"	ret\n"

/* One operation a turn. %rbx counts from N down to 1, and outlives system calls. */
#define ROLLED_LOOP_FRAME 9
#define ROLLED_LOOP(before, body, after)					\
	FRAME_ENTER								\
	"	push %rbx\n"							\
	"	.cfi_offset %rbx, -24\n"					\
	"	mov %rdi, %rbx\n"						\
	before									\
	"	test %rbx, %rbx\n"						\
	"	jz 2f\n"							\
	"1:\n"									\
	body									\
	"	dec %rbx\n"							\
	"	jnz 1b\n"							\
	"2:\n"									\
	after									\
	"	pop %rbx\n"							\
	FRAME_LEAVE

/* `operation` names its accumulator, 0 to 7, as \acc. */
#define UNROLLED_RUN(accumulators, times, operation)				\
	"	.rept " times "\n"						\
	"	.irp acc, " accumulators "\n"					\
	"	" operation "\n"						\
	"	.endr\n"							\
	"	.endr\n"

#define UNROLLED_TAIL(bit, accumulators, times, operation)			\
	"	test $" bit ", %dil\n"						\
	"	jz 3f\n"							\
	UNROLLED_RUN(accumulators, times, operation)				\
	"3:\n"

#define ACCUMULATORS "0, 1, 2, 3, 4, 5, 6, 7"

/* UNROLL operations a turn, then a run for each bit of the remainder. */
#define UNROLLED_LOOP_FRAME (7 + 2 * UNROLL_LOG2)
#define UNROLLED_LOOP(before, operation, after)					\
	FRAME_ENTER								\
	before									\
	"	mov %rdi, %rcx\n"						\
	"	shr $" QUOTE(UNROLL_LOG2) ", %rcx\n"				\
	"	jz 2f\n"							\
	"1:\n"									\
	UNROLLED_RUN(ACCUMULATORS, "8", operation)				\
	"	dec %rcx\n"							\
	"	jnz 1b\n"							\
	"2:\n"									\
	UNROLLED_TAIL("32", ACCUMULATORS, "4", operation)			\
	UNROLLED_TAIL("16", ACCUMULATORS, "2", operation)			\
	UNROLLED_TAIL("8", ACCUMULATORS, "1", operation)			\
	UNROLLED_TAIL("4", "0, 1, 2, 3", "1", operation)			\
	UNROLLED_TAIL("2", "4, 5", "1", operation)				\
	UNROLLED_TAIL("1", "6", "1", operation)					\
	after									\
	FRAME_LEAVE
/* clang-format on */

#endif
