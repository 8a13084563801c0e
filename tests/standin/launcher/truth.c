// SPDX-License-Identifier: GPL-2.0
/* Prints, as JSON, what the processes have written down. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "launcher.h"

#define BIT(n) (1U << (n))

static const char *const call_names[] = { CALLS(AS_STRING) };
static const char *const field_names[FIELD_COUNT] = {
	"tid",	    "sid",	  "user", "sql_hash", "object",
	"event_id", "tablespace", "file", "rdba",     "direct",
};

/* Every byte becomes the code point of its value, so that bad UTF-8 survives. */
static void print_text(const char *name, const char *text)
{
	printf("\"%s\": \"", name);
	for (const unsigned char *c = (const unsigned char *)text; *c; c++)
		printf(*c < ' ' || *c > '~' || *c == '"' || *c == '\\' ? "\\u%04x" : "%c", *c);
	printf("\", ");
}

static void print_fields(const struct record *record, u32 fields)
{
	for (int i = 0; i < FIELD_COUNT; i++) {
		if (!(fields & BIT(i)))
			continue;
		if (i == F_USER)
			print_text("user", sga->processes[record->field[i]].user);
		else
			printf("\"%s\": %u, ", field_names[i], record->field[i]);
		if (i == F_EVENT)
			print_text("event", sga->event_names[record->field[i]]);
	}
}

static int compare_fields(const struct record *a, const struct record *b, u32 fields)
{
	for (; fields; fields &= fields - 1) {
		int i = __builtin_ctz(fields);
		int order = (a->field[i] > b->field[i]) - (a->field[i] < b->field[i]);

		if (i == F_USER)
			order = strcmp(sga->processes[a->field[i]].user,
				       sga->processes[b->field[i]].user);
		if (order)
			return order;
	}
	return 0;
}

static int compare_blocks(const struct record *a, const struct record *b)
{
	return compare_fields(a, b, BIT(F_FILE) | BIT(F_RDBA));
}

/* Within a row, equal blocks and equal times end up side by side. */
static int compare_records(const void *left, const void *right, void *fields)
{
	const struct record *a = *(const struct record **)left, *b = *(const struct record **)right;

	return compare_fields(a, b, *(u32 *)fields) ?:
		       compare_blocks(a, b)	    ?:
						      (a->value > b->value) - (a->value < b->value);
}

static void print_times(const struct record **row, size_t length)
{
	const char *separator = "";
	u64 count = 0;

	printf(", \"min_us\": %" PRIu64 ", \"max_us\": %" PRIu64 ", \"times_us\": [", row[0]->value,
	       row[length - 1]->value);
	for (size_t i = 0; i < length; i++) {
		count += row[i]->count;
		if (i + 1 < length && row[i + 1]->value == row[i]->value)
			continue;
		printf("%s[%" PRIu64 ", %" PRIu64 "]", separator, row[i]->value, count);
		separator = ", ";
		count = 0;
	}
	printf("]");
}

static void print_row(const struct record **row, size_t length, u32 fields)
{
	u64 count = 0, sum = 0, distinct = 0;

	for (size_t i = 0; i < length; i++) {
		count += row[i]->count;
		sum += row[i]->count * row[i]->value;
		distinct += !i || compare_blocks(row[i - 1], row[i]);
	}
	printf("{");
	print_fields(row[0], fields);
	printf("\"count\": %" PRIu64, count);
	if (row[0]->call == CALL_kskthewt || row[0]->call == CALL_kews_update_wait_time) {
		printf(", \"sum_us\": %" PRIu64, sum);
		print_times(row, length);
	} else if (sum) {
		printf(", \"bytes\": %" PRIu64, sum);
	} else if (row[0]->field[F_FILE]) {
		printf(", \"distinct\": %" PRIu64, distinct);
	}
	printf("}");
}

static u64 end_of_records(void)
{
	u64 end = sga->record_count;

	if (end > MAX_RECORDS)
		errx(1, "more than %d calls were made; do less, or use quiet=1", MAX_RECORDS);
	return end;
}

static void print_rows(enum call call, u32 fields)
{
	u64 end = end_of_records();
	const struct record **records = calloc(end - sga->first_record + 1, sizeof(void *));
	size_t count = 0;

	if (!records)
		err(1, "cannot sort the calls");
	for (u64 i = sga->first_record; i < end; i++)
		if (sga->records[i].count && sga->records[i].call == call)
			records[count++] = &sga->records[i];
	qsort_r(records, count, sizeof(void *), compare_records, &fields);
	printf("[");
	for (size_t first = 0, next = 0; first < count; first = next) {
		while (next < count && !compare_fields(records[first], records[next], fields))
			next++;
		printf(first ? ",\n  " : "\n  ");
		print_row(records + first, next - first, fields);
	}
	printf("]");
	free(records);
}

void print_breakdown(const char *call, const char *fields)
{
	char *list = strdupa(fields);
	u32 chosen = 0;

	for (char *name = strtok(list, ","); name; name = strtok(NULL, ","))
		chosen |= BIT(choose("field", name, field_names, FIELD_COUNT));
	print_rows(choose("call", call, call_names, CALL_COUNT), chosen);
	printf("\n");
}

static void print_log(void)
{
	const char *separator = "";

	printf(",\n\"log\": [");
	for (u64 i = sga->first_record, end = end_of_records(); i < end; i++) {
		const struct record *record = &sga->records[i];
		u32 fields = BIT(F_USER);

		if (!record->count)
			continue;
		for (int field = 0; field < FIELD_COUNT; field++)
			fields |= record->field[field] ? BIT(field) : 0;
		printf("%s\n  {\"call\": \"%s\", ", separator, call_names[record->call]);
		print_fields(record, fields);
		printf("\"time_ns\": %" PRIu64 ", \"value\": %" PRIu64 ", \"count\": %u}",
		       record->time_ns, record->value, record->count);
		separator = ",";
	}
	printf("]");
}

void print_processes(u32 first)
{
	printf("[");
	for (u32 slot = first; slot < sga->process_count; slot++) {
		const struct process *process = &sga->processes[slot];

		if (process->state == UNUSED)
			continue;
		printf(slot == first ? "\n  {" : ",\n  {");
		print_text("name", process->name);
		print_text("comm", process->comm);
		print_text("user", process->user);
		if (slot >= FIRST_SERVER)
			printf("\"server\": %u, ", slot - FIRST_SERVER);
		printf("\"pid\": %d, \"tid\": %d, \"sid\": %u, \"serial\": %u, \"container\": %u, "
		       "\"saddr\": %lu, \"connected\": %s}",
		       process->pid, process->tid, FIRST_SID + slot, process->serial,
		       process->container, (uintptr_t)sga->sessions[slot],
		       process->state == GONE ? "false" : "true");
	}
	printf("]");
}

static void print_statements(void)
{
	for (int i = 0; i < STATEMENTS; i++) {
		const struct cursor *cursor = &sga->cursors[i];
		u64 hash = (u64)cursor->hash_high << 32 | cursor->hash;
		char id[14] = "";

		for (int digit = 12; digit >= 0; digit--, hash /= 32)
			id[digit] = "0123456789abcdfghjkmnpqrstuvwxyz"[hash % 32];
		printf(i ? ",\n  {" : "[\n  {");
		print_text("sql_id", id);
		print_text("text", cursor->text);
		printf("\"sql_hash\": %u}", cursor->hash);
	}
	printf("]");
}

static u64 calls_ever(enum call call)
{
	u64 total = 0;

	for (u32 slot = 0; slot < sga->process_count; slot++)
		total += sga->processes[slot].calls[call];
	return total;
}

void zero_truth(void)
{
	sga->first_record = end_of_records();
	for (int call = 0; call < CALL_COUNT; call++)
		sga->calls_at_zero[call] = calls_ever(call);
}

void print_truth(bool with_log)
{
	printf("{");
	print_text("instance", sga->settings.sid);
	print_text("version", sga->version);
	printf("\"block_size\": %ld,\n\"calls\": {", sga->settings.block_size);
	for (int call = 0; call < CALL_COUNT; call++)
		printf("%s\"%s\": %" PRIu64, call ? ", " : "", call_names[call],
		       calls_ever(call) - sga->calls_at_zero[call]);
	printf("},\n\"processes\": ");
	print_processes(0);
	printf(",\n\"statements\": ");
	print_statements();
	printf(",\n\"events\": ");
	print_rows(CALL_kskthewt, BIT(F_EVENT));
	printf(",\n\"files\": ");
	print_rows(CALL_kcbzvb, BIT(F_FILE));
	printf(",\n\"blocks\": ");
	print_rows(CALL_kcbzvb, BIT(F_FILE) | BIT(F_RDBA));
	if (with_log)
		print_log();
	printf("}\n");
}
