// SPDX-License-Identifier: GPL-2.0-only
#include <perfvet/command.h>
#include <perfvet/trouble.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static trouble_handler *current_handler;

void trouble_set_handler(trouble_handler *handler)
{
	current_handler = handler;
}

static NORETURN void give_up(enum trouble kind, const char *message, const char *remedy)
{
	if (current_handler)
		current_handler(kind, message, remedy);
	fflush(stdout);
	fprintf(stderr, "perfvet: %s\n", message);
	if (remedy)
		fprintf(stderr, "perfvet: remedy: %s\n", remedy);
	exit(EXIT_TROUBLE);
}

void broken(const char *format, ...)
{
	char message[1024];
	va_list args;

	va_start(args, format);
	vsnprintf(message, sizeof(message), format, args);
	va_end(args);
	give_up(TROUBLE_BROKEN, message, NULL);
}

void garbled(const char *format, ...)
{
	char message[1024];
	va_list args;

	va_start(args, format);
	vsnprintf(message, sizeof(message), format, args);
	va_end(args);
	give_up(TROUBLE_GARBLED, message, NULL);
}

void unavailable(const char *reason, const char *remedy)
{
	give_up(TROUBLE_UNAVAILABLE, reason, remedy);
}
