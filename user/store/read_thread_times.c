// SPDX-License-Identifier: GPL-2.0
#include "store/read_thread_times.h"

#include "store/source.h"

void store_read_thread_times(struct source *source, struct period period,
			     thread_time_visitor *visit, void *context)
{
	struct rows rows __rows = { 0 };
	size_t thread_count;

	store_read_threads(source, &thread_count);
	rows = rows_within(source, period, "time_ms, samples", "ticks",
			   "WHERE time_ms > ?1 AND time_ms <= ?2");
	while (rows_next(&rows)) {
		int64_t time_ms = row_integer(&rows, 0, period.from_ms + 1, period.to_ms);
		uint64_t ids[3];

		for (const char *cursor = row_list(&rows, 1); !list_is_over(cursor);) {
			cursor = list_triple(cursor, ids);
			if (!cursor || ids[0] - 1 >= thread_count) {
				rows_refuse(&rows, 1);
				return;
			}
			visit(context, time_ms, ids[0] - 1);
		}
	}
}
