// SPDX-License-Identifier: GPL-2.0
#include "client/read.h"

#include <errno.h>
#include <string.h>

#include "oratrace/names.h"
#include "util/alloc.h"

#define ATTEMPTS 20 /* a reset spoils a reading */

static int read_table(struct client *client, struct report_probe *probe, unsigned int table)
{
	char *buffer __free = xrealloc(NULL, OT_READ_MAX_SIZE, 1);
	struct ot_read read = {
		.probe = probe->info.id,
		.epoch = probe->info.status.epoch,
		.table = table,
		.buffer = (uintptr_t)buffer,
	};

	do {
		read.size = OT_READ_MAX_SIZE;
		if (client_read_rows(client, &read))
			return -1;
		for (const char *at = buffer; at < buffer + read.size;) {
			const struct ot_row *row = (const void *)at;
			const struct ot_bucket *buckets = (const void *)(row + 1);

			/* A row exists a moment before its first event is in it. */
			if (row->count)
				report_add_row(&probe->table[table], row, buckets);
			at = (const char *)(buckets + row->nr_buckets);
		}
		if (client->most_rows && probe_count_rows(probe) > client->most_rows) {
			error_record("'%s' has too many rows", probe->info.spec.name);
			errno = E2BIG;
			return -1;
		}
	} while (read.size);
	return 0;
}

static int fetch_text(struct client *client, struct report_probe *probe, uint64_t id, uint16_t kind)
{
	char bytes[OT_MAX_TEXT];
	struct ot_text_io io = {
		.probe = probe->info.id,
		.flags = kind,
		.id = id,
		.buffer = (uintptr_t)bytes,
	};
	int found = client_read_text(client, &io);
	struct report_text text = {
		.id = id,
		.flags = io.flags | kind,
		.length = io.length,
		.bytes = found > 0 ? bytes : NULL,
	};

	report_set_text(probe, &text);
	return found < 0 ? -1 : 0;
}

static int fetch_row_texts(struct client *client, struct report_probe *probe,
			   const struct ot_table_spec *table, const struct report_row *row)
{
	for (unsigned int i = 0; i < table->nr_columns; i++) {
		uint64_t label = ot_column_label_id(table, i, row->key), text = row->key[i];

		if (table->column[i].type == OT_COLUMN_TEXT && text &&
		    !report_find_text(probe, text, false) && fetch_text(client, probe, text, 0))
			return -1;
		if (table->column[i].label_set && !report_find_text(probe, label, true) &&
		    fetch_text(client, probe, label, OT_TEXT_LABEL))
			return -1;
	}
	return 0;
}

long client_read_texts(struct client *client, struct report_probe *probe)
{
	long missing = 0;

	array_for_each(text, probe->texts, probe->nr_texts)
		if (!text->bytes &&
		    fetch_text(client, probe, text->id, text->flags & OT_TEXT_LABEL))
			return -1;
	for (unsigned int i = 0; i < probe->info.spec.nr_tables; i++)
		array_for_each(row, probe->table[i].rows, probe->table[i].nr_rows)
			if (fetch_row_texts(client, probe, &probe->info.spec.table[i], row))
				return -1;
	array_for_each(text, probe->texts, probe->nr_texts)
		missing += !text->bytes && text->flags & OT_TEXT_LABEL;
	return missing;
}

static int read_contents(struct client *client, struct report_probe *probe)
{
	uint32_t epoch = probe->info.status.epoch;

	for (unsigned int i = 0; i < probe->info.spec.nr_tables; i++)
		if (read_table(client, probe, i))
			return -1;
	/* The status comes last: its hits cover the rows, and it shows a reset that took texts. */
	if (client_read_texts(client, probe) < 0 ||
	    client_probe_info(client, probe->info.id, &probe->info) || client_refresh(client))
		return -1;
	probe->elapsed_ns = probe->info.status.elapsed_ns;
	errno = ESTALE;
	return probe->info.status.epoch == epoch ? 0 : -1;
}

int client_read_probe(struct client *client, uint32_t id, struct report *report)
{
	struct ot_probe_info info;

	for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
		int error;

		if (client_probe_info(client, id, &info))
			return errno == ENOENT ? 0 : -1;
		if (!read_contents(client, report_add_probe(report, &info)))
			return 1;
		error = errno;
		report_drop_last_probe(report);
		if (error != ESTALE)
			return error == ENOENT ? 0 : -1;
	}
	return fail("cannot read '%s': something keeps resetting it", info.spec.name);
}

static int stream_blocks(void *client, const struct report_probe *probe, unsigned int table,
			 const struct report_row *row, block_taker *take, void *context)
{
	struct ot_block_count *blocks __free = xrealloc(NULL, OT_READ_MIN_SIZE, 1);
	struct ot_read read = {
		.probe = probe->info.id,
		.epoch = probe->info.status.epoch,
		.table = table,
		.buffer = (uintptr_t)blocks,
	};

	memcpy(read.key, row->key, sizeof(read.key));
	do {
		read.size = OT_READ_MIN_SIZE;
		if (client_read_blocks(client, &read))
			return -1;
	} while (read.size && take(context, blocks, read.size / sizeof(*blocks)));
	return 0;
}

struct block_source client_block_source(struct client *client)
{
	return (struct block_source){ stream_blocks, client };
}
