// SPDX-License-Identifier: GPL-2.0-only
#include "translate.h"
#include "../stepper/tracee.h"
#include <err.h>
#include <string.h>

#define LONGEST_BLOCK 128
#define ROOM_FOR_A_BLOCK 16384
#define MISPREDICTION_SLOT 0

struct class classes[MAX_CLASSES] = { [MISPREDICTION_SLOT] = { MISPREDICTION } };
unsigned int class_count = 1;

static struct text text;
static bool without_evex;
static uint8_t *out;
static uint64_t return_routine, jump_routine;

/* How many instructions of each class a block has. */
struct contents {
	uint8_t counts[MAX_CLASSES];
};

static void emit_bytes(const void *bytes, size_t size)
{
	memcpy(out, bytes, size);
	out += size;
}

/* Opcode bytes, and opcode bytes followed by 32 bits. */
#define EMIT(bytes) emit_bytes(bytes, sizeof(bytes) - 1)
#define EMIT32(bytes, value) (EMIT(bytes), emit_bytes(&(uint32_t){ value }, 4))

#define SKIP_RED_ZONE "\x48\x8d\x64\x24\x80" /* lea -128(%rsp), %rsp */

/* For an instruction that ends in a displacement, just emitted up to `end`. */
static void aim(uint8_t *end, uint64_t target)
{
	memcpy(end - 4, &(uint32_t){ target - (uint64_t)end }, 4);
}

static void emit_jump(uint64_t target)
{
	EMIT32("\xe9", 0); /* jmp */
	aim(out, target);
}

/* Replaces the address on top of the stack with its translation, if it has one. */
static void emit_lookup(void)
{
	EMIT("\x9c\x50");					    /* pushf; push %rax */
	EMIT("\x48\x8b\x44\x24\x10");				    /* mov 16(%rsp), %rax */
	EMIT32("\x48\x2d", text.start);				    /* sub $start, %rax */
	EMIT32("\x48\x3d", text.size);				    /* cmp $size, %rax */
	EMIT("\x73\x12");					    /* jae 1f */
	EMIT32("\x48\x8b\x04\xc5", (uint64_t)SHARED->destinations); /* mov table(,%rax,8), %rax */
	EMIT("\x48\x85\xc0\x74\x05");				    /* test %rax, %rax; jz 1f */
	EMIT("\x48\x89\x44\x24\x10");				    /* mov %rax, 16(%rsp) */
	EMIT("\x58\x9d");					    /* 1: pop %rax; popf */
}

void translate_init(struct text program_text, bool step_over_evex)
{
	text = program_text;
	without_evex = step_over_evex;
	out = SHARED->code;

	return_routine = (uint64_t)out;
	emit_lookup();
	EMIT("\xc3"); /* ret */
	jump_routine = (uint64_t)out;
	emit_lookup();
	EMIT("\xc2\x80\x00"); /* ret $128 */
}

static unsigned int slot_of(struct class class)
{
	for (unsigned int slot = 0; slot < class_count; slot++)
		if (!memcmp(&classes[slot], &class, sizeof(class)))
			return slot;
	if (class_count == MAX_CLASSES)
		errx(TOOL_FAILED, "more than %d classes of instruction", MAX_CLASSES);
	classes[class_count] = class;
	return class_count++;
}

static void emit_add(unsigned int slot, uint32_t count)
{
	/* addq $count, %gs:tally[slot] */
	EMIT32("\x65\x48\x81\x04\x25", offsetof(struct task_memory, tally) + 8 * slot);
	EMIT32("", count);
}

/* The predictor bets on the outcome before last, which is right for constant and alternating. */
static void emit_prediction(uint64_t branch, bool taken)
{
	uint32_t outcomes =
		offsetof(struct task_memory, outcomes) + branch % sizeof(SHARED->tasks->outcomes);

	EMIT32("\x65\xf6\x04\x25", outcomes); /* testb $2, %gs:outcomes */
	EMIT("\x02");
	emit_bytes(taken ? "\x75\x0d" : "\x74\x0d", 2); /* jnz or jz, past the add */
	emit_add(MISPREDICTION_SLOT, 1);
	emit_bytes(taken ? "\xf9" : "\xf8", 1); /* stc or clc */
	EMIT32("\x65\xd0\x14\x25", outcomes);	/* rclb %gs:outcomes */
}

/* Counts the block and, unless it is KINDS, the instruction at `address` that ends it. */
static void emit_tally(struct contents contents, enum kind last, uint64_t address)
{
	if (last != KINDS)
		contents.counts[slot_of((struct class){ last })]++;
	EMIT(SKIP_RED_ZONE "\x9c"); /* pushf */
	for (unsigned int slot = 0; slot < class_count; slot++)
		if (contents.counts[slot])
			emit_add(slot, contents.counts[slot]);
	if (last == TAKEN || last == NOT_TAKEN)
		emit_prediction(address, last == TAKEN);
	EMIT32("\x9d\x48\x8d\xa4\x24", 128); /* popf; lea 128(%rsp), %rsp */
}

/* Goes through the table, so that no code is ever patched under a running task. */
static void emit_goto(uint64_t target)
{
	uint64_t *destination = &SHARED->destinations[target - text.start];

	if (target - text.start >= text.size) {
		emit_jump(target);
		return;
	}
	if (!*destination)
		*destination = target;
	EMIT32("\xff\x24\x25", (uint64_t)destination); /* jmp *destination */
}

static void emit_copy(const struct instruction *instruction, uint64_t address)
{
	const ZydisDecodedInstruction *decoded = &instruction->decoded;
	uint8_t *copy = out;

	emit_bytes(text.bytes + (address - text.start), decoded->length);
	if (decoded->attributes & ZYDIS_ATTRIB_IS_RELATIVE)
		memcpy(copy + decoded->raw.disp.offset,
		       &(uint32_t){ decoded->raw.disp.value + address - (uint64_t)copy }, 4);
}

/* An indirect jump or call and a push of its operand differ in three bits. */
static void emit_push_target(const struct instruction *instruction, uint64_t address)
{
	uint8_t *modrm = out + instruction->decoded.raw.modrm.offset;

	emit_copy(instruction, address);
	*modrm = (*modrm & ~070) | 060;
}

static void emit_conditional(const struct instruction *instruction, struct contents contents,
			     uint64_t address, uint64_t target)
{
	uint8_t opcode = instruction->decoded.opcode, *fall_through;

	if (instruction->decoded.opcode_map == ZYDIS_OPCODE_MAP_0F)
		opcode = 0x70 | (opcode & 0xf);
	emit_bytes((uint8_t[]){ opcode, 5 }, 2); /* the short form, past the next jump */
	emit_jump(0);
	fall_through = out;
	emit_tally(contents, TAKEN, address);
	emit_goto(target);
	aim(fall_through, (uint64_t)out);
	emit_tally(contents, NOT_TAKEN, address);
	emit_goto(address + instruction->decoded.length);
}

static void emit_exit(const struct instruction *instruction, struct contents contents,
		      uint64_t address)
{
	const ZydisDecodedOperand *operand = &instruction->operands[0];
	bool direct = operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
	uint64_t next = address + instruction->decoded.length;
	uint64_t target = direct ? next + operand->imm.value.s : 0;
	enum kind kind = instruction->class.kind;

	if (instruction->decoded.mnemonic == ZYDIS_MNEMONIC_XBEGIN || (kind == RETURN && direct) ||
	    (kind == INDIRECT && operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
	     operand->mem.base == ZYDIS_REGISTER_RSP))
		errx(TOOL_FAILED, "cannot translate the branch at %#lx", address);
	if (kind == TAKEN) {
		emit_conditional(instruction, contents, address, target);
		return;
	}
	emit_tally(contents, kind, address);
	if (kind == SYSTEM_CALL) {
		emit_copy(instruction, address);
		emit_goto(next);
	} else if (kind == JUMP) {
		emit_goto(target);
	} else if (kind == INDIRECT) {
		EMIT(SKIP_RED_ZONE);
		emit_push_target(instruction, address);
		emit_jump(jump_routine);
	} else if (kind == RETURN) {
		emit_jump(return_routine);
	} else if (direct) {
		EMIT32("\x68", next); /* push $next */
		emit_goto(target);
	} else {
		emit_push_target(instruction, address);
		EMIT("\xff\x34\x24");		      /* push (%rsp) */
		EMIT32("\x48\xc7\x44\x24\x08", next); /* movq $next, 8(%rsp) */
		emit_jump(return_routine);
	}
}

void decode_text(uint64_t address, struct instruction *instruction)
{
	uint64_t offset = address - text.start;

	if (offset >= text.size || !decode(text.bytes + offset, text.size - offset, instruction))
		errx(TOOL_FAILED, "no instruction at %#lx", address);
}

bool asks_for_features(const struct instruction *instruction)
{
	return instruction->decoded.mnemonic == ZYDIS_MNEMONIC_CPUID ||
	       instruction->decoded.mnemonic == ZYDIS_MNEMONIC_XGETBV;
}

static void emit_block(uint64_t address)
{
	struct contents contents = {};
	struct instruction instruction;

	for (int length = 0; length < LONGEST_BLOCK; length++) {
		decode_text(address, &instruction);
		if (asks_for_features(&instruction))
			break;
		if (is_branch(instruction.class.kind) || instruction.class.kind == SYSTEM_CALL) {
			emit_exit(&instruction, contents, address);
			return;
		}
		if (!without_evex || !is_evex(&instruction))
			emit_copy(&instruction, address);
		contents.counts[slot_of(instruction.class)]++;
		address += instruction.decoded.length;
	}
	emit_tally(contents, KINDS, address);
	emit_goto(address);
}

uint64_t translate(uint64_t address)
{
	uint64_t *destination = &SHARED->destinations[address - text.start];
	uint64_t copy = (uint64_t)out;

	/* Another task may have faulted on it just before. */
	if (*destination && *destination != address)
		return *destination;
	if (out + ROOM_FOR_A_BLOCK > SHARED->code + sizeof(SHARED->code))
		errx(TOOL_FAILED, "out of room for translated code");
	emit_block(address);
	__atomic_store_n(destination, copy, __ATOMIC_RELEASE);
	return copy;
}
