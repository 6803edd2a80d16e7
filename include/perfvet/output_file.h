/* SPDX-License-Identifier: GPL-2.0-only */
/* Files that appear whole or not at all. */
#ifndef PERFVET_OUTPUT_FILE_H
#define PERFVET_OUTPUT_FILE_H

#include <perfvet/base.h>
#include <stdio.h>

struct output_file {
	FILE *stream;
	char *path;
	char *temporary; /* NULL when writing straight to a pipe or a device */
};

/* Refuses an unwritable path now, before any work is spent. Leaves nothing behind. */
void output_file_verify(const char *path);
struct output_file output_file_open(const char *path);
void output_file_commit(struct output_file *file);

#endif
