/* SPDX-License-Identifier: GPL-2.0 */
/* The names of a folder's files: HOST-20300131T090000Z.db, and the like. */
#ifndef ORACTL_STORE_NAMES_H
#define ORACTL_STORE_NAMES_H

#include <stdbool.h>
#include <stdint.h>

#define MS_PER_HOUR 3600000
#define STORE_SUFFIX ".db"

static inline int64_t store_hour_of(int64_t time_ms)
{
	return time_ms - time_ms % MS_PER_HOUR;
}

/* Allocated. A number above 1 tells apart files that began in the same second. */
char *store_name(const char *host, int64_t began_ms, unsigned int number, const char *suffix);

/* Gives the name's suffix, from its dot on, or NULL if store_name() cannot have made it. */
const char *store_name_parse(const char *name, int64_t *began_ms);

#endif
