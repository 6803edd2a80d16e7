/* SPDX-License-Identifier: GPL-2.0-only */
/* Says what an x86-64 instruction is, from Zydis's decoding alone and nothing of perfvet's. */
#ifndef STEPPER_INSTRUCTION_H
#define STEPPER_INSTRUCTION_H

#include <Zydis/Zydis.h>
#include <stdbool.h>

enum kind {
	PLAIN,
	SYSTEM_CALL,

	TAKEN, /* decode() calls every conditional branch TAKEN; who runs it knows better */
	NOT_TAKEN,
	JUMP,
	INDIRECT,
	CALL,
	RETURN,

	FP_ADD,
	FP_SUB,
	FP_MUL,
	FP_DIV,
	FP_SQRT,
	FP_FMA,
	INT_ADD,
	INT_SUB,
	INT_MUL,
	INT_SHIFT,
	INT_LOGIC,
	INT_COMPARE,
	INT_MOVE,
	FP_MOVE,
	VECTOR_OTHER,

	/* Not instructions, but a PMU counts them too. */
	MISPREDICTION,
	INTERRUPTION, /* an interrupt or a page fault */
	KINDS,
};

struct class
{
	enum kind kind;
	unsigned int width;   /* of the vector in bits; 0 for scalar */
	unsigned int element; /* in bits */
};

struct instruction {
	struct class class;
	ZydisDecodedInstruction decoded;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

/* False if the bytes are no instruction. */
bool decode(const void *bytes, size_t size, struct instruction *instruction);
const char *kind_name(enum kind kind);

static inline bool is_branch(enum kind kind)
{
	return kind >= TAKEN && kind <= RETURN;
}

static inline bool is_fp_arithmetic(enum kind kind)
{
	return kind >= FP_ADD && kind <= FP_FMA;
}

static inline bool is_vector(enum kind kind)
{
	return kind >= FP_ADD && kind <= VECTOR_OTHER;
}

static inline bool is_evex(const struct instruction *instruction)
{
	return instruction->decoded.encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX;
}

#endif
