/* SPDX-License-Identifier: GPL-2.0 */
/* The sentences that say why a probe's numbers are not the whole truth. */
#ifndef ORACTL_REPORT_REMARKS_H
#define ORACTL_REPORT_REMARKS_H

#include <stdio.h>

#include "oratrace/abi.h"
#include "util/error.h"

/* Writes one indented line to out. With out NULL it is a notice that names the probe. */
void remark(FILE *out, const struct ot_probe_info *probe, const char *format, ...)
	__printf_like(3, 4);

/* A state other than active, time spent paused, and each loss. */
void remark_on_status(FILE *out, const struct ot_probe_info *probe);

#endif
