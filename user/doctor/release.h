/* SPDX-License-Identifier: GPL-2.0 */
#ifndef ORACTL_DOCTOR_RELEASE_H
#define ORACTL_DOCTOR_RELEASE_H

/* Orders kernel releases as RPM does, with a result like that of strcmp(). */
int compare_releases(const char *left, const char *right);

#endif
