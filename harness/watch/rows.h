/* SPDX-License-Identifier: GPL-2.0-only */
/* Writes rows as an aligned table or as CSV. */
#ifndef PERFVET_ROWS_H
#define PERFVET_ROWS_H

#include "gauge.h"

#include <stdio.h>

struct rows {
	const struct columns *columns;
	const char *csv;
	FILE *stream;
	char time[32];
	bool explained_scaling;
};

/* `csv` is as in struct watch_options. Writes the heading. */
struct rows rows_open(const struct columns *columns, const char *csv);
void rows_start_interval(struct rows *rows, u64 elapsed);
/* The remainder has 0 as its pid and tid. */
void rows_write(struct rows *rows, const char *label, pid_t pid, pid_t tid,
		const struct cell *cells);
void rows_flush(struct rows *rows);

#endif
