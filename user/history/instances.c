// SPDX-License-Identifier: GPL-2.0
#include "history/instances.h"

#include "util/alloc.h"

#define MAX_LISTED_INSTANCES 16

struct instance_search {
	const struct inquiry *inquiry;
	bool is_found;
	uint32_t other_ids[MAX_LISTED_INSTANCES]; /* of texts */
	size_t other_count;
};

static void add_other_instance(struct instance_search *search, uint32_t id)
{
	array_for_each(other_id, search->other_ids, search->other_count)
		if (*other_id == id)
			return;
	if (id && search->other_count < MAX_LISTED_INSTANCES)
		search->other_ids[search->other_count++] = id;
}

static void search_file(struct source *source, struct period period __attribute__((unused)),
			void *context)
{
	struct instance_search *search = context;
	const struct inquiry *inquiry = search->inquiry;
	const struct thread_sample *threads;
	size_t thread_count;

	if (search->is_found)
		return;
	threads = store_read_threads(source, &thread_count);
	for (size_t i = 0; i < thread_count && !search->is_found; i++) {
		uint32_t id = threads[i].cells[THREAD_INSTANCE];

		search->is_found =
			selection_accepts_value(&inquiry->selection, THREAD_INSTANCE,
						text_pool_get(&inquiry->archive.texts, id));
		add_other_instance(search, id);
	}
}

int instances_check_selection(struct inquiry *inquiry)
{
	struct instance_search search = { .inquiry = inquiry };

	if (!(inquiry_columns(inquiry) & COLUMN_BIT(THREAD_INSTANCE)))
		return 0;
	archive_visit(&inquiry->archive, inquiry->period, search_file, &search);
	if (search.is_found)
		return 0;
	error_record("the recordings of that time have no active thread of the selected instance");
	for (size_t i = 0; i < search.other_count; i++)
		error_record("%s%s%s", error_text(), i ? ", " : "; their instances are: ",
			     inquiry_text(inquiry, search.other_ids[i]));
	return -1;
}
