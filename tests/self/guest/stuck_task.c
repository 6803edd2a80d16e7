// SPDX-License-Identifier: GPL-2.0-only
/* Leaves a task in uninterruptible sleep, for a guest's hung task detector to warn about. */
#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

int main(void)
{
	int sockets[2], ends[2];
	char byte;

	if (socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) || pipe(ends))
		return 1;
	/* This holds the pipe's mutex while it waits for data that never comes. */
	if (!fork())
		return splice(sockets[0], NULL, ends[1], NULL, 1, 0) < 0;
	while (!fcntl(ends[0], F_SETFL, O_NONBLOCK) && read(ends[0], &byte, 1))
		usleep(10000);
	return 1;
}
