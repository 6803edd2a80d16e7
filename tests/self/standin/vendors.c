// SPDX-License-Identifier: GPL-2.0-only
/* What events count, written from the vendors' event descriptions and not from perfvet's models. */
#include "standin.h"
#include <string.h>

#define INSTRUCTIONS 0xc0

static bool is_instruction(enum kind kind)
{
	return kind != MISPREDICTION && kind != INTERRUPTION;
}

static bool is_conditional(enum kind kind)
{
	return kind == TAKEN || kind == NOT_TAKEN;
}

static bool is_near_taken(enum kind kind)
{
	return is_branch(kind) && kind != NOT_TAKEN;
}

static bool is_far(enum kind kind)
{
	return kind == SYSTEM_CALL || kind == INTERRUPTION;
}

static int instructions(enum kind kind)
{
	return is_instruction(kind) || kind == INTERRUPTION;
}

/* Interrupts leave the predictor a little colder. */
static int mispredictions(enum kind kind)
{
	return kind == INTERRUPTION ? 2 : kind == MISPREDICTION;
}

static int cycles(enum kind kind)
{
	static const int costs[KINDS] = { [FP_DIV] = 4,
					  [FP_SQRT] = 6,
					  [SYSTEM_CALL] = 40,
					  [MISPREDICTION] = 15,
					  [INTERRUPTION] = 200 };

	return costs[kind] ?: 1;
}

/* Each nibble of the umask of Zen 4's events 0x0a to 0x0d selects one type, or all with 0xf. */
static const unsigned int fp_types[KINDS] = {
	[FP_ADD] = 1, [FP_SUB] = 2,  [FP_MUL] = 3,    [FP_FMA] = 4,
	[FP_DIV] = 5, [FP_SQRT] = 6, [FP_MOVE] = 0xe, [VECTOR_OTHER] = 0xe,
};
static const unsigned int int_types[KINDS] = {
	[INT_ADD] = 1,	 [INT_SUB] = 2,	   [INT_MUL] = 3,     [INT_COMPARE] = 7,
	[INT_SHIFT] = 9, [INT_MOVE] = 0xa, [INT_LOGIC] = 0xd,
};

static int selects(unsigned int selector, unsigned int type)
{
	return type && (selector == type || selector == 0xf);
}

/* Nobody says what these events make of 512 bits. Two halves is one answer that must pass. */
static int zen4_by_half(unsigned int umask, unsigned int width, unsigned int type)
{
	return width == 128 ? selects(umask & 0xf, type) :
			      selects(umask >> 4, type) * (int)(width / 256);
}

static int zen4_flops(unsigned int umask, struct class class)
{
	static const unsigned int bits[KINDS] = {
		[FP_ADD] = 1, [FP_SUB] = 1, [FP_MUL] = 2, [FP_DIV] = 4, [FP_SQRT] = 4, [FP_FMA] = 8
	};

	if (!(umask & bits[class.kind]))
		return 0;
	return (class.width / class.element ?: 1) * (class.kind == FP_FMA ? 2 : 1);
}

/* 0 for scalar, 1 to 3 for 128 to 512 bits. */
static unsigned int width_rank(struct class class)
{
	return class.width == 512 ? 3 : class.width / 128;
}

static int zen4_weight(unsigned int event, unsigned int umask, struct class class)
{
	enum kind kind = class.kind;

	switch (event) {
	case 0x03:
		return zen4_flops(umask, class);
	case 0x08:
		return is_vector(kind) && umask & 4 << width_rank(class);
	case 0x0a:
		return selects(class.width ? umask >> 4 : umask & 0xf, fp_types[kind]);
	case 0x0b:
		return selects(umask >> 4, int_types[kind]);
	case 0x0c:
		return zen4_by_half(umask, class.width, fp_types[kind]);
	case 0x0d:
		return zen4_by_half(umask, class.width, int_types[kind]);
	case 0x76:
		return cycles(kind);
	case INSTRUCTIONS:
		return instructions(kind);
	case 0xc2:
		return is_branch(kind) || is_far(kind);
	case 0xc3:
		return mispredictions(kind);
	case 0xc4:
		return is_near_taken(kind) || is_far(kind);
	case 0xcb:
		return is_vector(kind) && umask & 4;
	case 0xd1:
		return is_conditional(kind);
	default:
		return NO_RULE;
	}
}

/* The umask has a bit for double and one for single at each width. */
static int intel_fp(unsigned int umask, struct class class)
{
	if (!is_fp_arithmetic(class.kind) ||
	    !(umask & 1 << (2 * width_rank(class) + (class.element == 32))))
		return 0;
	return class.kind == FP_FMA ? 2 : 1;
}

static int intel_packed_int(unsigned int umask, struct class class)
{
	if (class.kind == INT_ADD || class.kind == INT_SUB)
		return (class.width == 128 && umask & 0x03) || (class.width == 256 && umask & 0x0c);
	return class.kind == INT_MUL && class.width == 256 && umask & 0x80;
}

static int intel_branches(unsigned int umask, enum kind kind)
{
	static const unsigned int bits[KINDS] = {
		[TAKEN] = 0x21,	   [NOT_TAKEN] = 0x10, [CALL] = 0x22,	     [RETURN] = 0x28,
		[INDIRECT] = 0xa0, [JUMP] = 0x20,      [SYSTEM_CALL] = 0x40, [INTERRUPTION] = 0x40,
	};

	return !!(bits[kind] & (umask ?: 0xff));
}

static int sapphire_rapids_weight(unsigned int event, unsigned int umask, struct class class)
{
	switch (event) {
	case 0x3c:
		return cycles(class.kind);
	case INSTRUCTIONS:
		return instructions(class.kind);
	case 0xc4:
		return intel_branches(umask, class.kind);
	case 0xc5:
		return umask ? NO_RULE : mispredictions(class.kind);
	case 0xc7:
		return intel_fp(umask, class);
	case 0xe7:
		return intel_packed_int(umask, class);
	default:
		return NO_RULE;
	}
}

static const struct vendor vendors[] = {
	{
		.name = "zen4",
		.vendor_id = "AuthenticAMD",
		.family = 0x19,
		.model = 0x11,
		.counters = 6,
		.paired_event = 0x03,
		.generic = { [PERF_COUNT_HW_CPU_CYCLES] = 0x76,
			     [PERF_COUNT_HW_INSTRUCTIONS] = INSTRUCTIONS,
			     [PERF_COUNT_HW_BRANCH_INSTRUCTIONS] = 0xc2,
			     [PERF_COUNT_HW_BRANCH_MISSES] = 0xc3 },
		.weight = zen4_weight,
	},
	{
		.name = "sapphirerapids",
		.vendor_id = "GenuineIntel",
		.family = 6,
		.model = 0x8f,
		.counters = 8,
		.fixed_counters = true,
		.generic = { [PERF_COUNT_HW_CPU_CYCLES] = 0x3c,
			     [PERF_COUNT_HW_INSTRUCTIONS] = INSTRUCTIONS,
			     [PERF_COUNT_HW_BRANCH_INSTRUCTIONS] = 0xc4,
			     [PERF_COUNT_HW_BRANCH_MISSES] = 0xc5 },
		.weight = sapphire_rapids_weight,
	},
};

const struct vendor *vendor_find(const char *name)
{
	for (size_t index = 0; index < ARRAY_SIZE(vendors); index++)
		if (!strcmp(vendors[index].name, name))
			return &vendors[index];
	return NULL;
}
