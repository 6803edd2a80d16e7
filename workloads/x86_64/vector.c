// SPDX-License-Identifier: GPL-2.0-only
/*
 * FP and packed-integer workloads. Every register starts as a vector of 1.0, so values stay
 * normal: products, quotients and roots stay 1, and a sum stops growing once 1 is below its
 * precision. Registers are filled by loads, which no arithmetic event counts, and an operation
 * never has one register for both sources, which could make it a zeroing idiom.
 */
#include "../vector.h"

/* clang-format off */

/* ROW(family, operation, width, element, extension, mnemonic, encoding, operands) */
#define FP_ROWS(ROW, op, element, on_scalar, on_packed)						\
	ROW(fp, op, scalar, element, NULL, #op on_scalar, SSE, REGISTERS)				\
	ROW(fp, op, 128, element, NULL, #op on_packed, SSE, REGISTERS)				\
	ROW(fp, op, 256, element, "avx", "v" #op on_packed, YMM, OPERANDS_##op)			\
	ROW(fp, op, 512, element, "avx512f", "v" #op on_packed, ZMM, OPERANDS_##op)
#define OPERANDS_add REGISTERS
#define OPERANDS_mul REGISTERS
#define OPERANDS_div REGISTERS
#define OPERANDS_sqrt UNARY

#define FMA_ROWS(ROW, element, on_scalar, on_packed)							\
	ROW(fp, fma, scalar, element, "fma", "vfmadd231" on_scalar, XMM, FUSED)			\
	ROW(fp, fma, 128, element, "fma", "vfmadd231" on_packed, XMM, FUSED)			\
	ROW(fp, fma, 256, element, "fma", "vfmadd231" on_packed, YMM, FUSED)			\
	ROW(fp, fma, 512, element, "avx512f", "vfmadd231" on_packed, ZMM, FUSED)

#define INT_ROWS(ROW, op, element, mnemonic, operands, extension128, extension512, operands512)	\
	ROW(int, op, 128, element, extension128, mnemonic, SSE, operands)			\
	ROW(int, op, 256, element, "avx2", "v" mnemonic, YMM, operands)				\
	ROW(int, op, 512, element, extension512, "v" mnemonic, ZMM, operands512)

#define TABLE(ROW)										\
	FP_ROWS(ROW, add, f32, "ss", "ps")							\
	FP_ROWS(ROW, add, f64, "sd", "pd")							\
	FP_ROWS(ROW, mul, f32, "ss", "ps")							\
	FP_ROWS(ROW, mul, f64, "sd", "pd")							\
	FP_ROWS(ROW, div, f32, "ss", "ps")							\
	FP_ROWS(ROW, div, f64, "sd", "pd")							\
	FP_ROWS(ROW, sqrt, f32, "ss", "ps")							\
	FP_ROWS(ROW, sqrt, f64, "sd", "pd")							\
	FMA_ROWS(ROW, f32, "ss", "ps")								\
	FMA_ROWS(ROW, f64, "sd", "pd")								\
	INT_ROWS(ROW, add, i8, "paddb", REGISTERS, NULL, "avx512bw", REGISTERS)			\
	INT_ROWS(ROW, add, i16, "paddw", REGISTERS, NULL, "avx512bw", REGISTERS)		\
	INT_ROWS(ROW, add, i32, "paddd", REGISTERS, NULL, "avx512f", REGISTERS)			\
	INT_ROWS(ROW, add, i64, "paddq", REGISTERS, NULL, "avx512f", REGISTERS)			\
	INT_ROWS(ROW, mul, i16, "pmullw", REGISTERS, NULL, "avx512bw", REGISTERS)		\
	INT_ROWS(ROW, mul, i32, "pmulld", REGISTERS, "sse4.1", "avx512f", REGISTERS)		\
	INT_ROWS(ROW, mul, i64, "pmuludq", REGISTERS, NULL, "avx512f", REGISTERS)		\
	INT_ROWS(ROW, shift, i16, "psllw", BY_ONE, NULL, "avx512bw", BY_ONE)			\
	INT_ROWS(ROW, shift, i32, "pslld", BY_ONE, NULL, "avx512f", BY_ONE)			\
	INT_ROWS(ROW, shift, i64, "psllq", BY_ONE, NULL, "avx512f", BY_ONE)			\
	ROW(int, logic, 128, i32, NULL, "pand", SSE, REGISTERS)					\
	ROW(int, logic, 256, i32, "avx2", "vpand", YMM, REGISTERS)				\
	ROW(int, logic, 512, i32, "avx512f", "vpandd", ZMM, REGISTERS)				\
	ROW(int, logic, 128, i64, NULL, "por", SSE, REGISTERS)					\
	ROW(int, logic, 256, i64, "avx2", "vpor", YMM, REGISTERS)				\
	ROW(int, logic, 512, i64, "avx512f", "vporq", ZMM, REGISTERS)				\
	INT_ROWS(ROW, compare, i8, "pcmpeqb", REGISTERS, NULL, "avx512bw", TO_MASK)		\
	INT_ROWS(ROW, compare, i16, "pcmpeqw", REGISTERS, NULL, "avx512bw", TO_MASK)		\
	INT_ROWS(ROW, compare, i32, "pcmpeqd", REGISTERS, NULL, "avx512f", TO_MASK)		\
	INT_ROWS(ROW, compare, i64, "pcmpeqq", REGISTERS, "sse4.1", "avx512f", TO_MASK)

/* An encoding is: register prefix, load, whether the destination is an operand of its own. */
#define SSE_REGISTER "%xmm"
#define XMM_REGISTER "%xmm"
#define YMM_REGISTER "%ymm"
#define ZMM_REGISTER "%zmm"
#define SSE_LOAD "movaps"
#define XMM_LOAD "vmovaps"
#define YMM_LOAD "vmovaps"
#define ZMM_LOAD "vmovaps"
#define SSE_DESTINATION ""
#define YMM_DESTINATION ", %ymm\\acc"
#define ZMM_DESTINATION ", %zmm\\acc"
/* Dirty upper halves would slow down later SSE code. */
#define SSE_CLEANUP 0, ""
#define XMM_CLEANUP 0, ""
#define YMM_CLEANUP 1, "vzeroupper\n"
#define ZMM_CLEANUP 1, "vzeroupper\n"

/* Register 8 is never written. */
#define REGISTERS(e) e##_REGISTER "8, " e##_REGISTER "\\acc" e##_DESTINATION
#define UNARY(e) e##_REGISTER "8, " e##_REGISTER "\\acc"
#define FUSED(e) e##_REGISTER "8, " e##_REGISTER "8, " e##_REGISTER "\\acc"
#define BY_ONE(e) "$1, " e##_REGISTER "\\acc" e##_DESTINATION
#define TO_MASK(e) e##_REGISTER "8, " e##_REGISTER "\\acc, %k\\acc"

#define LOADS(e, element) 9,									\
	"	.irp reg, " ACCUMULATORS ", 8\n"						\
	"	" e##_LOAD " " ONES_##element "(%rip), " e##_REGISTER "\\reg\n"			\
	"	.endr\n"

/* Intel's FP events ask for DAZ and FTZ. The caller's MXCSR waits in the red zone. */
#define BEFORE_fp 2, "stmxcsr -4(%rsp)\n ldmxcsr workload_mxcsr(%rip)\n"
#define AFTER_fp 1, "ldmxcsr -4(%rsp)\n"
#define BEFORE_int 0, ""
#define AFTER_int 0, ""

__asm__(".pushsection .rodata\n"
	"workload_mxcsr: .long 0x9fc0\n"
	".popsection\n");

#define CODE(family, op, width, element, needs, name, e, operands)				\
	VECTOR_FUNCTION(family, op, width, element,						\
		UNROLLED_LOOP(SNIPPET_TEXT(BEFORE_##family) SNIPPET_TEXT(LOADS(e, element)),	\
			      name " " operands(e),						\
			      SNIPPET_TEXT(e##_CLEANUP) SNIPPET_TEXT(AFTER_##family)),		\
		SNIPPET_LENGTH(BEFORE_##family) + SNIPPET_LENGTH(LOADS(e, element)) +		\
			SNIPPET_LENGTH(e##_CLEANUP) + SNIPPET_LENGTH(AFTER_##family),		\
		0)

#define ENTRY(family, op, width, element, needs, name, e, operands)				\
	{ VECTOR_FIELDS(family, op, width, element), .extension = (needs), .mnemonic = (name) },

/* clang-format on */

TABLE(CODE)

static const struct workload workloads[] = { TABLE(ENTRY) };

const struct workload_set vector_workloads = { workloads, ARRAY_SIZE(workloads) };
