/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The examinations of oractl doctor. Each goes as far as it can without root or the module. A
 * finding is fit for a public bug report: it has no host, user, SID, probe or path of the site's.
 */
#ifndef ORACTL_DOCTOR_DOCTOR_H
#define ORACTL_DOCTOR_DOCTOR_H

#include "client/client.h"
#include "report/format.h"
#include "util/error.h"

enum verdict {
	VERDICT_OK,
	VERDICT_NOTE,
	VERDICT_UNKNOWN, /* it could not be examined */
	VERDICT_WARNING, /* something will not work */
	VERDICT_PROBLEM, /* oratrace, or a home's main probes, will not */
	VERDICTS
};

struct finding {
	enum verdict verdict;
	char *subject, *text;
	char *remedy; /* NULL for none */
};

struct findings {
	struct finding *items;
	size_t count;
	bool with_names; /* the user has asked for paths and causes */
};

/* @remedy is dropped if the verdict is VERDICT_OK. */
void finding_add(struct findings *findings, enum verdict verdict, const char *subject,
		 const char *remedy, const char *format, ...) __printf_like(5, 6);

/* Adds a path or an error's text to the last finding, if names were asked for. */
void finding_name(struct findings *findings, const char *name);

size_t findings_count(const struct findings *findings, enum verdict verdict);
void findings_write(const struct findings *findings, enum format format);
void findings_free(struct findings *findings);

void examine_kernel(struct findings *findings);

/* Gives whether probes can be added. */
bool examine_module(struct findings *findings);

/* With @can_probe, running instances are probed for a few seconds. */
void examine_oracle(struct findings *findings, bool can_probe);

#endif
