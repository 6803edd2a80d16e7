// SPDX-License-Identifier: GPL-2.0-only
#include "symbols.h"

#include <fcntl.h>
#include <gelf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#define LONGEST_BUILD_ID 64

static void add_segments(struct symbol_table *table, Elf *elf)
{
	GElf_Phdr header;

	for (int i = 0; gelf_getphdr(elf, i, &header); i++) {
		if (header.p_type != PT_LOAD)
			continue;
		table->segments = reallocate(table->segments, table->segment_count + 1,
					     sizeof(*table->segments));
		table->segments[table->segment_count++] =
			(struct segment){ header.p_offset, header.p_filesz, header.p_vaddr };
	}
}

/* A function without a size must not reach past its section, into the PLT for one. */
static void add_section_end(struct symbol_table *table, Elf *elf, const GElf_Sym *symbol)
{
	GElf_Shdr section;

	if (gelf_getshdr(elf_getscn(elf, symbol->st_shndx), &section))
		symbols_add(table, section.sh_addr + section.sh_size, 0, allocate(1, 1), INT16_MAX);
}

static void add_functions(struct symbol_table *table, Elf *elf, Elf_Data *data, size_t strings)
{
	GElf_Sym symbol;

	for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
		int type = GELF_ST_TYPE(symbol.st_info);
		const char *name;

		if ((type != STT_FUNC && type != STT_GNU_IFUNC) || symbol.st_shndx == SHN_UNDEF)
			continue;
		name = elf_strptr(elf, strings, symbol.st_name);
		if (!name || !*name)
			continue;
		symbols_add(table, symbol.st_value, symbol.st_size, format_text("%s", name),
			    GELF_ST_BIND(symbol.st_info) == STB_LOCAL);
		if (!symbol.st_size)
			add_section_end(table, elf, &symbol);
	}
}

static bool add_sections_of_type(struct symbol_table *table, Elf *elf, u32 type)
{
	bool found = false;
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (gelf_getshdr(section, &header) && header.sh_type == type) {
			add_functions(table, elf, elf_getdata(section, NULL), header.sh_link);
			found = true;
		}
	}
	return found;
}

static bool find_build_id(Elf_Data *notes, char *hex)
{
	size_t next = 0, name, id;
	GElf_Nhdr note;

	while (notes && (next = gelf_getnote(notes, next, &note, &name, &id))) {
		const u8 *bytes = notes->d_buf;

		if (note.n_type != NT_GNU_BUILD_ID || note.n_namesz != sizeof("GNU") ||
		    memcmp(bytes + name, "GNU", sizeof("GNU")) != 0 || note.n_descsz < 2 ||
		    note.n_descsz > LONGEST_BUILD_ID)
			continue;
		for (size_t i = 0; i < note.n_descsz; i++)
			hex += sprintf(hex, "%02x", bytes[id + i]);
		return true;
	}
	return false;
}

static int open_debug_file(Elf *elf)
{
	char id[2 * LONGEST_BUILD_ID + 1], path[sizeof(id) + 64];
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (!gelf_getshdr(section, &header) || header.sh_type != SHT_NOTE ||
		    !find_build_id(elf_getdata(section, NULL), id))
			continue;
		snprintf(path, sizeof(path), "/usr/lib/debug/.build-id/%.2s/%s.debug", id, id + 2);
		return open(path, O_RDONLY | O_CLOEXEC);
	}
	return -1;
}

static bool add_debug_file(struct symbol_table *table, Elf *elf)
{
	int fd = open_debug_file(elf);
	Elf *debug;
	bool found;

	if (fd < 0)
		return false;
	debug = elf_begin(fd, ELF_C_READ, NULL);
	found = debug && add_sections_of_type(table, debug, SHT_SYMTAB);
	elf_end(debug);
	close(fd);
	return found;
}

static void load(struct symbol_table *table, Elf *elf)
{
	if (elf_kind(elf) == ELF_K_ELF) {
		add_segments(table, elf);
		if (!add_sections_of_type(table, elf, SHT_SYMTAB) && !add_debug_file(table, elf))
			add_sections_of_type(table, elf, SHT_DYNSYM);
		symbols_sort(table);
	}
	elf_end(elf);
}

/* Read, not mapped: a file that shrinks meanwhile must not raise SIGBUS. */
void symbols_load_elf(struct symbol_table *table, int fd)
{
	elf_version(EV_CURRENT);
	load(table, elf_begin(fd, ELF_C_READ, NULL));
}

/* All 64-bit processes have the same one, and it ends with its section headers. */
void symbols_load_vdso(struct symbol_table *table)
{
	const Elf64_Ehdr *header = (const void *)getauxval(AT_SYSINFO_EHDR);
	size_t size;
	char *copy;

	if (!header)
		return;
	size = header->e_shoff + header->e_shnum * header->e_shentsize;
	copy = memcpy(allocate(size, 1), header, size);
	elf_version(EV_CURRENT);
	load(table, elf_memory(copy, size));
	free(copy);
}

const char *symbols_name_at_offset(const struct symbol_table *table, u64 offset)
{
	for (size_t i = 0; i < table->segment_count; i++) {
		const struct segment *segment = &table->segments[i];
		const char *name;

		if (offset - segment->offset >= segment->size)
			continue;
		name = symbols_name_at(table, offset - segment->offset + segment->address);
		return name && *name ? name : NULL;
	}
	return NULL;
}
