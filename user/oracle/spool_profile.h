/* SPDX-License-Identifier: GPL-2.0 */
/* From a spool to a profile in the site's folder. The profiles must be loaded. */
#ifndef ORACTL_ORACLE_SPOOL_PROFILE_H
#define ORACTL_ORACLE_SPOOL_PROFILE_H

#include "oracle/instance.h"
#include "oracle/spool.h"

/* The profile as it would be, but for all homes and with the usual pointer. Allocated. */
char *spool_preview(const struct spool *spool);

/* Checks the spool against the running target, and only then writes. @path is allocated. */
int spool_import(const struct spool *spool, const struct target *target, uint64_t group,
		 char **path);

#endif
