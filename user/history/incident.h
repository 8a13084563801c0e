/* SPDX-License-Identifier: GPL-2.0 */
/* The incident report: one web page that needs no other file. page/ holds its parts. */
#ifndef ORACTL_HISTORY_INCIDENT_H
#define ORACTL_HISTORY_INCIDENT_H

#include <stdio.h>

#include "history/inquiry.h"

struct incident_options {
	const char *title; /* or NULL */
	size_t top; /* rows of each ranking; 0 is the default */
	const struct flame *flame; /* or NULL */
};

int incident_write(FILE *out, struct inquiry *inquiry, const struct incident_options *options);

#endif
