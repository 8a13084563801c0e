/* SPDX-License-Identifier: GPL-2.0 */
/* Numbers and times, as people type and read them. */
#ifndef ORACTL_UTIL_UNITS_H
#define ORACTL_UTIL_UNITS_H

#include <stdint.h>
#include <time.h>

#define NS_PER_US 1000ULL
#define NS_PER_MS 1000000ULL
#define NS_PER_SECOND 1000000000ULL

/* Returned by value, so that show_x(...).text can be an argument. */
struct shown {
	char text[64];
};

struct shown show_integer(__int128 value); /* 1234567 */
struct shown show_count(__int128 value); /* 1,234,567 */
struct shown show_duration(__int128 ns); /* 1.23 ms */
struct shown show_bytes(uint64_t bytes); /* 1.2 MiB */
struct shown show_time(uint64_t ns_since_1970); /* 2030-01-31T09:00:00.250Z */
struct shown show_local(const char *format, time_t instant); /* by strftime() */

static inline const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

uint64_t clock_ns(clockid_t clock);

/* Seconds, or parts with units: "0.5", "250ms", "2 min", "1h30m". Above 0, and 10 years at most. */
int parse_duration(const char *text, uint64_t *ns);

/* Bytes, or a number with K, M, G or T, which are powers of 1,024: "0", "500 MB", "1.5GiB". */
int parse_bytes(const char *text, uint64_t *bytes);

/* A decimal number above 0. */
int parse_count(const char *text, uint64_t *count);

#endif
