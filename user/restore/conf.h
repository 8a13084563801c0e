/* SPDX-License-Identifier: GPL-2.0 */
/* probes.conf: on each line the arguments of one add-probe, quoted as for a shell. */
#ifndef ORACTL_RESTORE_CONF_H
#define ORACTL_RESTORE_CONF_H

#include <stdio.h>

#define PROBES_CONF "/etc/oratrace/probes.conf"
#define CONF_MAX_SIZE (1 << 20)

struct conf_line {
	unsigned int number;
	char **words; /* without a leading "oractl add-probe" */
	size_t word_count;
	const char *fault; /* if it cannot be cut into words */
};

struct conf {
	struct conf_line *lines; /* only those that hold something */
	size_t count;
};

/* Fails only for what spoils the whole file. Give @conf to conf_free() even then. */
int conf_read(FILE *file, const char *path, struct conf *conf);
void conf_free(struct conf *conf);

/* The words with blanks between, and quotes around those that need them. Allocated. */
char *conf_line_text(const struct conf_line *line);

#endif
