/* SPDX-License-Identifier: GPL-2.0-only */
/* A record as one line of text. */
#ifndef PERFVET_RECORD_TEXT_H
#define PERFVET_RECORD_TEXT_H

#include "processes.h"

#include <stdio.h>

void record_write_line(const struct record *record, const struct processes *processes,
		       FILE *stream);

#endif
