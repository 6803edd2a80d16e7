// SPDX-License-Identifier: GPL-2.0-only
/* Moves a static program onto translated code at exec, and keeps it there. */
#include "standin.h"
#include <cpuid.h>
#include <elf.h>
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define AVX512_FEATURES (bit_AVX512F | bit_AVX512DQ | bit_AVX512BW | bit_AVX512VL)
#define AVX512_STATE 0xe0
/* Out of the way of the program's own descriptors. */
#define SHARED_DESCRIPTOR 200

static struct stat program;
static struct text text;
static int shared_fd;

/*
 * Written over the entry point: mmap() with the registers as they are, then mprotect(%r12, %r13,
 * PROT_READ), which makes the next instruction fault.
 */
static const union {
	char bytes[32];
	long words[4];
} start_code = { "\xb8\x09\0\0\0\x0f\x05"   /* mov $SYS_mmap, %eax; syscall */
		 "\x48\x89\xc3"		    /* mov %rax, %rbx */
		 "\x4c\x89\xe7\x4c\x89\xee" /* mov %r12, %rdi; mov %r13, %rsi */
		 "\xba\x01\0\0\0"	    /* mov $PROT_READ, %edx */
		 "\xb8\x0a\0\0\0\x0f\x05"   /* mov $SYS_mprotect, %eax; syscall */
		 "\x0f\x0b" };		    /* ud2 */

static void find_text(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	const Elf64_Ehdr *header;
	const Elf64_Phdr *segments;
	const uint8_t *file;

	if (fd < 0 || fstat(fd, &program))
		err(TOOL_FAILED, "%s", path);
	file = mmap(NULL, program.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	header = (const void *)file;
	if (file == MAP_FAILED || memcmp(file, ELFMAG, SELFMAG) != 0 || header->e_type != ET_EXEC ||
	    header->e_machine != EM_X86_64)
		errx(TOOL_FAILED, "%s is not a static x86-64 program", path);
	close(fd);
	segments = (const void *)(file + header->e_phoff);
	for (const Elf64_Phdr *segment = segments; segment < segments + header->e_phnum; segment++)
		if (segment->p_type == PT_LOAD && segment->p_flags & PF_X)
			text = (struct text){ segment->p_vaddr, segment->p_filesz,
					      file + segment->p_offset };
	if (text.size > MAX_TEXT)
		errx(TOOL_FAILED, "%s has too much code", path);
}

void program_load(const char *path)
{
	find_text(path);
	shared_fd = fcntl(memfd_create("stand-in", MFD_CLOEXEC), F_DUPFD, SHARED_DESCRIPTOR);
	if (shared_fd < 0 || ftruncate(shared_fd, sizeof(*SHARED)) ||
	    mmap(SHARED, sizeof(*SHARED), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED_NOREPLACE,
		 shared_fd, 0) != SHARED)
		err(TOOL_FAILED, "cannot map the shared memory");
	options.without_avx512 |= !__builtin_cpu_supports("avx512bw");
	translate_init(text, options.without_avx512);
}

/* The vDSO's code would run uncounted. Without it the C library makes system calls. */
static void hide_vdso(pid_t tid, uint64_t stack)
{
	uint64_t at = stack + 8 * (tracee_word(tid, stack) + 2), type;

	while (tracee_word(tid, at))
		at += 8;
	for (at += 8; (type = tracee_word(tid, at)) != AT_NULL; at += sizeof(Elf64_auxv_t))
		if (type == AT_SYSINFO_EHDR)
			tracee_write(tid, at, &(uint64_t){ AT_IGNORE }, 8);
}

void program_start(struct task *task)
{
	struct user_regs_struct registers = tracee_registers(task->tid);
	struct stat running;
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/exe", task->tid);
	task->starting = task->translated = !stat(path, &running) &&
					    running.st_ino == program.st_ino &&
					    running.st_dev == program.st_dev;
	if (!task->translated)
		return;
	hide_vdso(task->tid, registers.rsp);
	for (size_t word = 0; word < ARRAY_SIZE(start_code.words); word++)
		ptrace(PTRACE_POKETEXT, task->tid, registers.rip + 8 * word,
		       start_code.words[word]);
	registers.gs_base = (uint64_t)task->memory;
	task->saved = registers;

	registers.rdi = (uint64_t)SHARED;
	registers.rsi = sizeof(*SHARED);
	registers.rdx = PROT_READ | PROT_WRITE | PROT_EXEC;
	registers.r10 = MAP_SHARED | MAP_FIXED_NOREPLACE;
	registers.r8 = shared_fd;
	registers.r9 = 0;
	registers.r12 = text.start;
	registers.r13 = text.size;
	tracee_set_registers(task->tid, &registers);
}

/*
 * Where AVX-512 is stepped over, the workloads must believe that it is there, and the C library,
 * whose results matter, that it is not. The library asks before it sets up thread-local storage.
 */
static void answer_features(ZydisMnemonic mnemonic, struct user_regs_struct *registers)
{
	bool pretend =
		options.without_avx512 && registers->fs_base && __builtin_cpu_supports("avx");
	unsigned int leaf = registers->rax, subleaf = registers->rcx, a, b, c, d;

	if (mnemonic == ZYDIS_MNEMONIC_XGETBV) {
		__asm__("xgetbv" : "=a"(a), "=d"(d) : "c"(subleaf));
		registers->rax = a | (pretend ? AVX512_STATE : 0);
		registers->rdx = d;
		return;
	}
	__cpuid_count(leaf, subleaf, a, b, c, d);
	if (leaf == 7 && !subleaf && options.without_avx512)
		b = pretend ? b | AVX512_FEATURES : b & ~AVX512_FEATURES;
	registers->rax = a;
	registers->rbx = b;
	registers->rcx = c;
	registers->rdx = d;
}

bool program_resume(struct task *task)
{
	struct user_regs_struct registers = tracee_registers(task->tid);
	struct instruction instruction;

	if (!task->translated || registers.rip - text.start >= text.size)
		return false;
	if (task->starting) {
		if (registers.rbx != (uint64_t)SHARED)
			errx(TOOL_FAILED, "cannot map the shared memory into the program: %s",
			     strerror(-registers.rbx));
		registers = task->saved;
		task->starting = false;
	}
	decode_text(registers.rip, &instruction);
	if (asks_for_features(&instruction)) {
		answer_features(instruction.decoded.mnemonic, &registers);
		registers.rip += instruction.decoded.length;
	} else {
		registers.rip = translate(registers.rip);
	}
	tracee_set_registers(task->tid, &registers);
	return true;
}
