// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <perfvet/output_file.h>
#include <perfvet/trouble.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* A rename would replace a device or a pipe instead of writing to it. */
static bool is_special(const char *path)
{
	struct stat status;

	if (!*path)
		broken("cannot write to an empty file name");
	if (stat(path, &status))
		return false;
	if (S_ISDIR(status.st_mode))
		broken("cannot write %s: it is a directory", path);
	if (access(path, W_OK))
		broken("cannot write %s: %m", path);
	return !S_ISREG(status.st_mode);
}

static int create_temporary(struct output_file *file)
{
	mode_t mask = umask(0);
	struct stat old;
	int fd;

	umask(mask);
	file->temporary = format_text("%s.XXXXXX", file->path);
	fd = mkostemp(file->temporary, O_CLOEXEC);
	if (fd >= 0)
		fchmod(fd, stat(file->path, &old) ? 0666 & ~mask : old.st_mode & 0777);
	return fd;
}

struct output_file output_file_open(const char *path)
{
	struct output_file file = {};
	int fd;

	if (is_special(path)) {
		file.path = format_text("%s", path);
		fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
	} else {
		/* Replace what a symbolic link points to, not the link. */
		file.path = realpath(path, NULL) ?: format_text("%s", path);
		fd = create_temporary(&file);
	}
	if (fd < 0 || !(file.stream = fdopen(fd, "w")))
		broken("cannot write %s: %m", path);
	return file;
}

static void release(struct output_file *file)
{
	free(file->path);
	free(file->temporary);
	*file = (struct output_file){};
}

void output_file_verify(const char *path)
{
	struct output_file file;

	if (is_special(path))
		return;
	file = output_file_open(path);
	fclose(file.stream);
	if (file.temporary)
		unlink(file.temporary);
	release(&file);
}

void output_file_commit(struct output_file *file)
{
	bool failed = fflush(file->stream) || ferror(file->stream) ||
		      (file->temporary && fsync(fileno(file->stream)));

	failed |= fclose(file->stream) != 0;
	if (failed || (file->temporary && rename(file->temporary, file->path))) {
		int cause = errno;

		if (file->temporary)
			unlink(file->temporary);
		errno = cause;
		broken("cannot write %s: %m", file->path);
	}
	release(file);
}
