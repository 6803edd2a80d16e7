/* SPDX-License-Identifier: GPL-2.0-only */
/* Turns the words of an id, such as (fp, add, 256, f32), into a function and a table entry. */
#ifndef PERFVET_WORKLOADS_VECTOR_H
#define PERFVET_WORKLOADS_VECTOR_H

#include "internal.h"

#define KIND_fp_add OP_FP_ADD
#define KIND_fp_mul OP_FP_MUL
#define KIND_fp_div OP_FP_DIV
#define KIND_fp_sqrt OP_FP_SQRT
#define KIND_fp_fma OP_FP_FMA
#define KIND_int_add OP_INT_ADD
#define KIND_int_mul OP_INT_MUL
#define KIND_int_shift OP_INT_SHIFT
#define KIND_int_logic OP_INT_LOGIC
#define KIND_int_compare OP_INT_COMPARE

#define BITS_scalar 0
#define BITS_128 128
#define BITS_sve128 128
#define BITS_256 256
#define BITS_512 512
#define BITS_f32 32
#define BITS_f64 64
#define BITS_i8 8
#define BITS_i16 16
#define BITS_i32 32
#define BITS_i64 64

/* What registers are filled from. Any value will do for integers. */
#define ONES_f32 "workload_ones_f32"
#define ONES_f64 "workload_ones_f64"
#define ONES_i8 ONES_f32
#define ONES_i16 ONES_f32
#define ONES_i32 ONES_f32
#define ONES_i64 ONES_f32

/* clang-format off */
__asm__(".pushsection .rodata\n"
	".balign 64\n"
	ONES_f32 ": .rept 16\n .float 1.0\n .endr\n"
	ONES_f64 ": .rept 8\n .double 1.0\n .endr\n"
	".popsection\n");

/* `vector` and `scalar` count the instructions that `code` has beside UNROLLED_LOOP()'s own. */
#define VECTOR_FUNCTION(family, op, width, element, code, vector, scalar)			\
	ASM_FUNCTION(workload_##family##_##op##_##width##_##element, code);			\
	static struct manifest manifest_##family##_##op##_##width##_##element(			\
		const struct workload *workload, u64 n)						\
	{											\
		return unrolled_loop_manifest(n, vector, scalar);				\
	}

#define VECTOR_FIELDS(family, op, width, element)						\
	.id = #family "." #op "." #width "." #element,						\
	.class = { KIND_##family##_##op, BITS_##width, BITS_##element },			\
	RUNS(workload_##family##_##op##_##width##_##element),					\
	.manifest = manifest_##family##_##op##_##width##_##element
/* clang-format on */

#endif
