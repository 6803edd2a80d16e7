// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <perfvet/clock.h>
#include <perfvet/trouble.h>

u64 clock_read(clockid_t clock)
{
	struct timespec now;

	MUST(clock_gettime(clock, &now));
	return now.tv_sec * SECOND + now.tv_nsec;
}

u64 clock_now(void)
{
	return clock_read(CLOCK_MONOTONIC);
}

struct timespec clock_timespec(u64 nanoseconds)
{
	return (struct timespec){ nanoseconds / SECOND, nanoseconds % SECOND };
}

void clock_sleep(u64 nanoseconds)
{
	struct timespec left = clock_timespec(nanoseconds);

	while (nanosleep(&left, &left) && errno == EINTR)
		;
}
