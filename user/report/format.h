/* SPDX-License-Identifier: GPL-2.0 */
#ifndef ORACTL_REPORT_FORMAT_H
#define ORACTL_REPORT_FORMAT_H

/* The "format" member of all JSON output. It grows only when a member changes its meaning. */
#define JSON_FORMAT_VERSION 1

enum format {
	FORMAT_TEXT,
	FORMAT_JSON,
	FORMAT_CSV,
	FORMATS
};

#endif
