// SPDX-License-Identifier: GPL-2.0-only
/*
 * FP and packed-integer workloads: scalar, NEON (128) and SVE (sve128, 256, 512). Every register
 * starts as a vector of 1.0, so values stay normal. Registers are filled by loads: an fmov would
 * count as an FP operation.
 */
#include "../vector.h"

/* clang-format off */

/* ROW(family, operation, width, element, unit, mnemonic, operands) */
#define SVE_ROWS(ROW, family, op, element, mnemonic, operands)					\
	ROW(family, op, sve128, element, SVE, mnemonic, operands)				\
	ROW(family, op, 256, element, SVE, mnemonic, operands)					\
	ROW(family, op, 512, element, SVE, mnemonic, operands)

#define FP_ROWS(ROW, op, element, mnemonic, operands, sve_operands)				\
	ROW(fp, op, scalar, element, SCALAR, mnemonic, operands)				\
	ROW(fp, op, 128, element, NEON, mnemonic, operands)					\
	SVE_ROWS(ROW, fp, op, element, mnemonic, sve_operands)

#define FMA_ROWS(ROW, element)									\
	ROW(fp, fma, scalar, element, SCALAR, "fmadd", FUSED_SCALAR)				\
	ROW(fp, fma, 128, element, NEON, "fmla", FUSED)						\
	SVE_ROWS(ROW, fp, fma, element, "fmla", FUSED_MERGING)

#define INT_ROWS(ROW, op, element, mnemonic, operands, sve_mnemonic, sve_operands)		\
	ROW(int, op, 128, element, NEON, mnemonic, operands)					\
	SVE_ROWS(ROW, int, op, element, sve_mnemonic, sve_operands)

#define EACH_INT(ROW, op, ...)									\
	INT_ROWS(ROW, op, i8, __VA_ARGS__)							\
	INT_ROWS(ROW, op, i16, __VA_ARGS__)							\
	INT_ROWS(ROW, op, i32, __VA_ARGS__)							\
	INT_ROWS(ROW, op, i64, __VA_ARGS__)

#define TABLE(ROW)										\
	FP_ROWS(ROW, add, f32, "fadd", BINARY, BINARY)						\
	FP_ROWS(ROW, add, f64, "fadd", BINARY, BINARY)						\
	FP_ROWS(ROW, mul, f32, "fmul", BINARY, BINARY)						\
	FP_ROWS(ROW, mul, f64, "fmul", BINARY, BINARY)						\
	FP_ROWS(ROW, div, f32, "fdiv", BINARY, BINARY_MERGING)					\
	FP_ROWS(ROW, div, f64, "fdiv", BINARY, BINARY_MERGING)					\
	FP_ROWS(ROW, sqrt, f32, "fsqrt", UNARY, UNARY_MERGING)					\
	FP_ROWS(ROW, sqrt, f64, "fsqrt", UNARY, UNARY_MERGING)					\
	FMA_ROWS(ROW, f32)									\
	FMA_ROWS(ROW, f64)									\
	EACH_INT(ROW, add, "add", BINARY, "add", BINARY)					\
	INT_ROWS(ROW, mul, i8, "mul", BINARY, "mul", BINARY_MERGING)				\
	INT_ROWS(ROW, mul, i16, "mul", BINARY, "mul", BINARY_MERGING)				\
	INT_ROWS(ROW, mul, i32, "mul", BINARY, "mul", BINARY_MERGING)				\
	SVE_ROWS(ROW, int, mul, i64, "mul", BINARY_MERGING)					\
	EACH_INT(ROW, shift, "shl", BY_ONE, "lsl", BY_ONE)					\
	/* NEON's logic has only the byte arrangement; SVE's has a size when predicated. */	\
	ROW(int, logic, 128, i8, NEON, "and", BINARY)						\
	SVE_ROWS(ROW, int, logic, i32, "and", BINARY_MERGING)					\
	SVE_ROWS(ROW, int, logic, i64, "orr", BINARY_MERGING)					\
	EACH_INT(ROW, compare, "cmeq", BINARY, "cmpeq", TO_PREDICATE)

#define SIZE_f32 "s"
#define SIZE_f64 "d"
#define SIZE_i8 "b"
#define SIZE_i16 "h"
#define SIZE_i32 "s"
#define SIZE_i64 "d"
#define LANES_f32 "4"
#define LANES_f64 "2"
#define LANES_i8 "16"
#define LANES_i16 "8"
#define LANES_i32 "4"
#define LANES_i64 "2"

#define SCALAR_REGISTER(number, element) SIZE_##element number
#define NEON_REGISTER(number, element) "v" number "." LANES_##element SIZE_##element
#define SVE_REGISTER(number, element) "z" number "." SIZE_##element

/* `acc` is the accumulator, and `one` register 16, which is never written. */
#define BINARY(acc, one, size) acc ", " acc ", " one
#define UNARY(acc, one, size) acc ", " one
#define FUSED(acc, one, size) acc ", " one ", " one
#define FUSED_SCALAR(acc, one, size) acc ", " one ", " one ", " acc
#define BY_ONE(acc, one, size) acc ", " acc ", #1"
#define BINARY_MERGING(acc, one, size) acc ", p0/m, " acc ", " one
#define UNARY_MERGING(acc, one, size) acc ", p0/m, " one
#define FUSED_MERGING(acc, one, size) acc ", p0/m, " one ", " one
#define TO_PREDICATE(acc, one, size) "p1." size ", p0/z, " acc ", " one

#define ONES_ADDRESS(element) 2, "adrp x1, " ONES_##element "\n add x1, x1, :lo12:" ONES_##element "\n"
#define EACH_REGISTER(instruction) ".irp reg, " ACCUMULATORS ", 16\n" instruction "\n .endr\n"
#define SCALAR_LOADS 9, EACH_REGISTER("ldr q\\reg, [x1]")
#define NEON_LOADS SCALAR_LOADS
#define SVE_LOADS 10, "ptrue p0.b\n" EACH_REGISTER("ldr z\\reg, [x1]")

#define SCALAR_NEEDS(width) .extension = NULL
#define NEON_NEEDS(width) .extension = NULL
#define SVE_NEEDS(width) .extension = "sve" QUOTE(BITS_##width), .scalable = true

#define CODE(family, op, width, element, unit, name, operands)					\
	VECTOR_FUNCTION(family, op, width, element,						\
		".arch_extension sve\n"								\
		UNROLLED_LOOP(SNIPPET_TEXT(ONES_ADDRESS(element)) SNIPPET_TEXT(unit##_LOADS),	\
			      name " " operands(unit##_REGISTER("\\acc\\()", element),		\
						unit##_REGISTER("16", element), SIZE_##element),	\
			      ""),								\
		SNIPPET_LENGTH(unit##_LOADS), SNIPPET_LENGTH(ONES_ADDRESS(element)))

#define ENTRY(family, op, width, element, unit, name, operands)					\
	{ VECTOR_FIELDS(family, op, width, element), unit##_NEEDS(width), .mnemonic = (name) },

/* clang-format on */

TABLE(CODE)

static const struct workload workloads[] = { TABLE(ENTRY) };

const struct workload_set vector_workloads = { workloads, ARRAY_SIZE(workloads) };
