/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What init tells the host, as kernel log lines that begin "perfvet-init: ".
 *
 *   ready          the file systems are mounted
 *   step           the next step begins
 *   1 BASE64       it wrote this to its standard output; 2 for its standard error
 *   data BASE64    part of a zlib stream
 *   file PATH      the stream is complete, and is this file
 *   status N       the step is over
 *   done           and so is the last one
 *   failed TEXT    init cannot go on
 */
#ifndef PERFVET_LAB_REPORT_H
#define PERFVET_LAB_REPORT_H

#include <stddef.h>

void report_open(void);
void report(const char *format, ...) __attribute__((format(printf, 1, 2)));
void report_bytes(const char *verb, const unsigned char *bytes, size_t size);
/* A file, or all the files in a folder. One that does not exist is passed over. */
void report_files(const char *path);
/* Says what could not be done to what, with errno's text, and ends the guest. */
void give_up(const char *action, const char *object) __attribute__((noreturn));
void end_guest(void) __attribute__((noreturn));

#endif
