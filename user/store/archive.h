/* SPDX-License-Identifier: GPL-2.0 */
/* Reading one host's recordings, which may come from anyone and may be growing. */
#ifndef ORACTL_STORE_ARCHIVE_H
#define ORACTL_STORE_ARCHIVE_H

#include "threads/texts.h"

/* Since 1970. A row stands for the time before it, so it is inside if from_ms < time <= to_ms. */
struct period {
	int64_t from_ms;
	int64_t to_ms;
};

/* All zero is an archive without files. */
struct archive {
	struct text_pool texts; /* of all that is read */
	const char *wanted_host; /* for the caller to set, if there may be several */
	char *host; /* these two from archive_select() on */
	unsigned int cpus;
	bool has_interpolations; /* in a file that has been opened */
	char **problems; /* for each file that could not be read to its end, why */
	size_t nr_problems;
	struct archive_file *files;
	size_t nr_files;
};

/* A recording, or a folder of them. */
int archive_add(struct archive *archive, const char *path);

/* Whether @path is one of the files that were added. */
bool archive_has_file(const struct archive *archive, const char *path);

/*
 * From the first sample or notice to the last, in the files that begin by @max_start_ms. Fails if
 * there is none.
 */
int archive_extent(struct archive *archive, int64_t max_start_ms, struct period *extent);

/* Keeps the files that reach into the period, and one of any copies. They must be one host's. */
int archive_select(struct archive *archive, struct period period);

struct source;
typedef void source_visitor(struct source *source, struct period period, void *context);

/*
 * Gives each file that reaches into the period, oldest first, for the functions in read.h. Damage
 * ends the reading of its file and adds to the problems. Going through time in slices is cheap.
 */
void archive_visit(struct archive *archive, struct period period, source_visitor *visit,
		   void *context);

void archive_free(struct archive *archive);

#endif
