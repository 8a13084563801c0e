// SPDX-License-Identifier: GPL-2.0
/* A probe's tables as text: the heaviest rows, each with its histogram. */
#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/sort.h>

#include "key.h"
#include "oratrace/stacks.h"
#include "proc.h"

#define MAX_ROWS 500
#define BAR_WIDTH 40
#define NUMBER_SIZE 48

struct ranked {
	struct ot_line *line;
	u64 weight;
};

struct printer {
	struct seq_file *out;
	struct ot_probe *probe;
	const struct ot_table_spec *spec;
	u64 rows, hidden, reads, distinct;
	unsigned int nr_ranked;
	struct ranked ranked[2 * MAX_ROWS];
	struct ot_row_buffer now;
	u64 bar[OT_BUCKETS]; /* by the bar's first bucket */
};

void ot_proc_text(struct seq_file *out, const char *text, size_t length)
{
	for (; length; length--, text++)
		if (*text >= ' ' && *text <= '~' && *text != '"')
			seq_putc(out, *text);
		else
			seq_printf(out, "\\x%02x", (u8)*text);
}

/* The kernel has no 128-bit division. Leaves the quotient in *number and gives the remainder. */
static u64 divide(unsigned __int128 *number, u64 divisor)
{
	unsigned __int128 rest = 0;

	for (unsigned int bit = 0; bit < 128; bit++) {
		rest = rest << 1 | *number >> 127;
		*number <<= 1;
		if (rest >= divisor) {
			rest -= divisor;
			*number |= 1;
		}
	}
	return rest;
}

/* value / divisor; a time in microseconds, with the decimals that it needs. */
static const char *format(char *text, __int128 value, u64 divisor, bool is_time)
{
	unsigned __int128 whole = value < 0 ? -value : value;
	char *end = text + sprintf(text, "%s", value < 0 ? "-" : "");
	u64 fraction, low;

	divide(&whole, divisor);
	fraction = divide(&whole, is_time ? NSEC_PER_USEC : 1);
	low = divide(&whole, 10000000000000000000ULL);
	end += whole ? sprintf(end, "%llu%019llu", (u64)whole, low) : sprintf(end, "%llu", low);
	if (fraction)
		for (end += sprintf(end, ".%03llu", fraction); end[-1] == '0'; end--)
			end[-1] = '\0';
	return text;
}

static void show_number(struct printer *printer, const char *name, __int128 value, u64 divisor)
{
	bool is_time = printer->spec->flags & OT_TABLE_TIME;
	char text[NUMBER_SIZE];

	seq_printf(printer->out, ", %s %s%s", name, format(text, value, divisor, is_time),
		   is_time ? " us" : "");
}

/* The module has no names for user code: oractl report gives those. */
static void show_stack(struct seq_file *out, const struct ot_text *text)
{
	const u64 *first = (const u64 *)text->bytes, *end = first + text->length / sizeof(u64);
	const struct ot_user_stack *user = (const struct ot_user_stack *)first;

	if (text->flags & OT_TEXT_KERNEL_STACK) {
		for (const u64 *frame = first; frame < end; frame++)
			seq_printf(out, "%s%ps", frame > first ? " <- " : "", (void *)*frame - 1);
	} else if (text->length) {
		seq_printf(out, "%#llx", user->ip);
		if (user->top & OT_TOP_IS_CALLER)
			seq_printf(out, " <- %#llx", user->top & ~OT_TOP_IS_CALLER);
		for (const u64 *frame = user->caller; frame < end; frame++)
			seq_printf(out, " <- %#llx", *frame);
	}
}

static void show_text(struct seq_file *out, const struct ot_text *text)
{
	if (!text) {
		seq_puts(out, "(unknown)");
		return;
	}
	seq_putc(out, '"');
	if (text->flags & (OT_TEXT_KERNEL_STACK | OT_TEXT_USER_STACK))
		show_stack(out, text);
	else
		ot_proc_text(out, text->bytes, text->length);
	seq_printf(out, "\"%s%s", text->flags & OT_TEXT_CUT ? "(cut)" : "",
		   text->flags & OT_TEXT_UNREADABLE ? "(unreadable)" : "");
}

static void show_name(struct seq_file *out, const char *name)
{
	seq_putc(out, ' ');
	ot_proc_text(out, name, strlen(name));
	seq_putc(out, '=');
}

static void show_key(struct printer *printer, const u64 *key)
{
	struct seq_file *out = printer->out;
	char number[OT_KEY_NUMBER_SIZE];

	seq_putc(out, ' ');
	for (unsigned int i = 0; i < printer->spec->nr_columns; i++) {
		const struct ot_column *column = &printer->spec->column[i];
		const struct ot_text *label = ot_key_label(printer->probe, printer->spec, i, key);

		show_name(out, column->name);
		if (column->type == OT_COLUMN_TEXT)
			show_text(out, ot_text_find(&printer->probe->store.texts, key[i]));
		else if (column->type == OT_COLUMN_NAMED && label)
			show_text(out, label);
		else
			seq_puts(out, ot_key_number(number, column, key[i]));
		if (label && column->label_name[0]) {
			show_name(out, column->label_name);
			show_text(out, label);
		}
	}
	seq_puts(out, printer->spec->nr_columns ? "\n" : " all\n");
}

static void show_bar(struct seq_file *out, const char *from, const char *to, u64 count, u64 most)
{
	static const char marks[BAR_WIDTH + 1] = "@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@";
	int width =
		most > U32_MAX ? count / (most / BAR_WIDTH) : DIV_ROUND_UP(count * BAR_WIDTH, most);

	seq_printf(out, "  %12s .. %-12s %12llu |%-*.*s|\n", from, to, count, BAR_WIDTH,
		   min(width, BAR_WIDTH), marks);
}

static const char *format_bound(char *text, const struct ot_table_spec *spec, u64 bucket)
{
	s64 bound = ot_bucket_from(spec, bucket);

	if (bound == OT_VALUE_MIN || bound == OT_VALUE_MAX)
		return "";
	return format(text, bound, 1, spec->flags & OT_TABLE_TIME);
}

static void show_histogram(struct printer *printer)
{
	const struct ot_table_spec *spec = printer->spec;
	const struct ot_bucket *bucket = printer->now.bucket;
	const struct ot_bucket *last = bucket + printer->now.row.nr_buckets - 1;
	u64 first = ot_bar_start(spec, bucket->index), most = 1;
	char from[NUMBER_SIZE], to[NUMBER_SIZE];

	memset(printer->bar, 0, sizeof(printer->bar));
	for (; bucket <= last; bucket++) {
		u64 *bar = &printer->bar[ot_bar_start(spec, bucket->index)];

		*bar += bucket->count;
		most = max(most, *bar);
	}
	seq_printf(printer->out, "  %16s %25s\n", spec->flags & OT_TABLE_TIME ? "usecs" : "value",
		   "count");
	for (u64 start = first; start <= last->index; start = ot_bar_end(spec, start))
		show_bar(printer->out, format_bound(from, spec, start),
			 format_bound(to, spec, ot_bar_end(spec, start)), printer->bar[start],
			 most);
}

/* Its buckets are the levels 0, 1, 2... with none left out, each including those above. */
static void show_frequencies(struct printer *printer)
{
	const struct ot_row_buffer *now = &printer->now;
	char from[NUMBER_SIZE], to[NUMBER_SIZE];
	u64 level, most = 1;

	seq_printf(printer->out, "    reads %llu, distinct %llu\n  %16s %25s\n", now->row.count,
		   now->row.nr_buckets ? now->bucket[0].count : 0, "times read", "blocks");
	for (level = 0; level < now->row.nr_buckets; level++) {
		printer->bar[level] = now->bucket[level].count;
		if (level + 1 < now->row.nr_buckets)
			printer->bar[level] -= now->bucket[level + 1].count;
		most = max(most, printer->bar[level]);
	}
	for (level = 0; level < now->row.nr_buckets; level++)
		show_bar(printer->out, format(from, 1ULL << level, 1, false),
			 format(to, (2ULL << level) - 1, 1, false), printer->bar[level], most);
}

static __int128 sum_of(const struct ot_row *row)
{
	return (unsigned __int128)row->sum_high << 64 | row->sum_low;
}

static void show_row(struct printer *printer)
{
	const struct ot_table_spec *spec = printer->spec;
	const struct ot_row *row = &printer->now.row;

	seq_putc(printer->out, '\n');
	show_key(printer, row->key);
	if (spec->kind == OT_TABLE_BLOCKS) {
		show_frequencies(printer);
		return;
	}
	seq_printf(printer->out, "    count %llu", row->count);
	if (spec->kind != OT_TABLE_COUNT) {
		show_number(printer, "total", sum_of(row), 1);
		show_number(printer, "mean", sum_of(row), row->count);
		show_number(printer, "min", row->min, 1);
		show_number(printer, "max", row->max, 1);
	}
	if (row->nr_buckets) {
		show_number(printer, "p50", ot_percentile(spec, row, printer->now.bucket, 50), 1);
		show_number(printer, "p99", ot_percentile(spec, row, printer->now.bucket, 99), 1);
	}
	seq_putc(printer->out, '\n');
	if (row->nr_buckets)
		show_histogram(printer);
}

static int heavier_first(const void *a, const void *b)
{
	u64 first = ((const struct ranked *)a)->weight, second = ((const struct ranked *)b)->weight;

	return (first < second) - (first > second);
}

static void keep_heaviest(struct printer *printer)
{
	sort(printer->ranked, printer->nr_ranked, sizeof(printer->ranked[0]), heavier_first, NULL);
	printer->nr_ranked = min_t(unsigned int, printer->nr_ranked, MAX_ROWS);
}

static void rank_row(struct printer *printer, struct ot_line *line)
{
	const struct ot_table_spec *spec = printer->spec;
	const struct ot_row *row = &printer->now.row;
	struct ranked *ranked;

	if (ot_key_is_hidden(printer->probe, spec, row->key)) {
		printer->hidden++;
		return;
	}
	printer->rows++;
	printer->reads += row->count;
	printer->distinct += row->nr_buckets ? printer->now.bucket[0].count : 0;
	if (printer->nr_ranked == ARRAY_SIZE(printer->ranked))
		keep_heaviest(printer);
	ranked = &printer->ranked[printer->nr_ranked++];
	ranked->line = line;
	ranked->weight = row->count;
	if (spec->kind == OT_TABLE_SUM ||
	    (spec->flags & OT_TABLE_TIME && spec->kind != OT_TABLE_COUNT))
		ranked->weight = row->sum_high > 0 ? U64_MAX : row->sum_high ? 0 : row->sum_low;
}

static void show_table(struct printer *printer, struct ot_table *table)
{
	const struct ot_table_spec *spec = table->spec;
	struct seq_file *out = printer->out;

	printer->spec = spec;
	printer->rows = printer->hidden = printer->reads = printer->distinct = 0;
	printer->nr_ranked = 0;
	for (struct ot_line *line = READ_ONCE(table->newest); line; line = line->next) {
		if (ot_table_read(table, line, &printer->now))
			rank_row(printer, line);
		cond_resched();
	}
	keep_heaviest(printer);
	if (printer->rows && spec->note[0]) {
		seq_puts(out, "\n  ");
		ot_proc_text(out, spec->note, strlen(spec->note));
		seq_putc(out, '\n');
	}
	if (printer->rows && spec->own_ns)
		seq_printf(out, "  about %u ns of each latency is the probe's own\n", spec->own_ns);
	if (printer->rows && spec->kind == OT_TABLE_BLOCKS)
		seq_printf(out, "  %llu reads of %llu distinct blocks\n", printer->reads,
			   printer->distinct);
	for (unsigned int i = 0; i < printer->nr_ranked && !seq_has_overflowed(out); i++) {
		ot_table_read(table, printer->ranked[i].line, &printer->now);
		show_row(printer);
		cond_resched();
	}
	if (printer->rows > MAX_ROWS)
		seq_printf(out, "\n  %llu smaller rows are not shown: oractl report --format csv\n",
			   printer->rows - MAX_ROWS);
	if (printer->hidden)
		seq_printf(out, "\n  %llu idle rows are not shown: oractl report --idle\n",
			   printer->hidden);
}

int ot_proc_tables(struct seq_file *out, struct ot_probe *probe)
{
	struct printer *printer = kvzalloc(sizeof(*printer), GFP_KERNEL);

	if (!printer)
		return -ENOMEM;
	printer->out = out;
	printer->probe = probe;
	mutex_lock(&probe->data_lock);
	for (unsigned int i = 0; i < probe->spec.nr_tables && !seq_has_overflowed(out); i++)
		show_table(printer, &probe->store.table[i]);
	mutex_unlock(&probe->data_lock);
	kvfree(printer);
	return 0;
}
