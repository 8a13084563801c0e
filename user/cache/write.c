// SPDX-License-Identifier: GPL-2.0
/* The summary in sections. Text and JSON give each its own columns; CSV is one table of all. */
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "cache/summary.h"
#include "oratrace/names.h"
#include "report/listing.h"
#include "report/remarks.h"
#include "util/alloc.h"
#include "util/escape.h"
#include "util/json.h"
#include "util/units.h"

#define TEXT_TOP 10
#define TEXT_SIZES 20
#define SMALLFILE_BLOCKS (1 << SMALLFILE_BLOCK_BITS)
#define FULL_BAR "##################################################"

enum column {
	INSTANCE,
	SECTION,
	FILE_NUMBER,
	BLOCK_SIZE,
	OBJECT,
	PID,
	TID,
	COMM,
	RDBA,
	SMALLFILE_BLOCK,
	BIGFILE_BLOCK,
	CACHE_BYTES,
	READS,
	DISTINCT,
	REPEATED,
	ABSORBED,
	EXACT,
	BAR, /* in text alone */
	COLUMNS
};

#define BIT(column) (1U << (column))
#define TOTALS (BIT(READS) | BIT(DISTINCT) | BIT(REPEATED) | BIT(EXACT))

static const struct listing_column all_columns[COLUMNS] = {
	[INSTANCE] = { "instance", NULL, false },
	[SECTION] = { "section", NULL, false },
	[FILE_NUMBER] = { "file", "file", true },
	[BLOCK_SIZE] = { "block_size", "block size", true },
	[OBJECT] = { "data_object", "data object", true },
	[PID] = { "pid", "pid", true },
	[TID] = { "tid", "tid", true },
	[COMM] = { "comm", "comm", false },
	[RDBA] = { "rdba", "rdba", true },
	[SMALLFILE_BLOCK] = { "smallfile_block", "block if smallfile", true },
	[BIGFILE_BLOCK] = { "bigfile_block", "block if bigfile", true },
	[CACHE_BYTES] = { "cache_bytes", "cache size", true },
	[READS] = { "reads", "reads", true },
	[DISTINCT] = { "distinct", "distinct", true },
	[REPEATED] = { "repeated", "repeated", true },
	[ABSORBED] = { "absorbed", "absorbed", true },
	[EXACT] = { "exact", NULL, true },
	[BAR] = { "bar", "", false },
};

/* A cell is a text, or a number and how people read it, or empty. */
struct line {
	struct cell {
		const char *text;
		struct shown number, readable;
	} cells[COLUMNS];
};

struct sheet {
	FILE *out;
	const struct blocks_summary *summary;
	enum format format;
	const struct instance_summary *instance;
	struct json json;
	const char *section;
	struct listing *listing;
	unsigned int shown; /* a bit for each of its columns */
	struct listing_column columns[COLUMNS];
};

#define sheet_remark(sheet, ...)                                     \
	remark((sheet)->format == FORMAT_TEXT ? (sheet)->out : NULL, \
	       &(sheet)->summary->probe->info, __VA_ARGS__)

static struct cell number_cell(uint64_t number, struct shown readable)
{
	return (struct cell){ .number = show_integer(number), .readable = readable };
}

static struct cell id_cell(uint64_t id)
{
	return number_cell(id, show_integer(id));
}

static struct cell count_cell(uint64_t count, bool is_exact)
{
	struct cell cell = id_cell(count);

	snprintf(cell.readable.text, sizeof(cell.readable.text), "%s%.32s", is_exact ? "" : "~",
		 show_count(count).text);
	return cell;
}

static struct cell truth_cell(bool truth)
{
	const struct shown yes = { "true" }, no = { "false" };

	return (struct cell){ .number = truth ? yes : no };
}

static struct line line_of_total(const struct read_total *total)
{
	return (struct line){ .cells = { [READS] = count_cell(total->reads, true),
					 [DISTINCT] = count_cell(total->distinct, total->is_exact),
					 [REPEATED] = count_cell(total->reads - total->distinct,
								 total->is_exact),
					 [EXACT] = truth_cell(total->is_exact) } };
}

static void begin_section(struct sheet *sheet, const char *name, unsigned int shown)
{
	size_t count = 0;

	sheet->section = name;
	if (sheet->format == FORMAT_CSV)
		return;
	sheet->shown = sheet->format == FORMAT_TEXT ? shown : shown & ~BIT(BAR);
	for (int column = 0; column < COLUMNS; column++)
		if (sheet->shown & BIT(column))
			sheet->columns[count++] = all_columns[column];
	if (sheet->format == FORMAT_JSON)
		sheet->listing = listing_begin_member(&sheet->json, name, sheet->columns, count);
	else
		sheet->listing =
			listing_begin(sheet->out, FORMAT_TEXT, name, sheet->columns, count);
}

static void end_section(struct sheet *sheet)
{
	if (sheet->format != FORMAT_CSV)
		listing_end(sheet->listing);
}

static void write_line(struct sheet *sheet, struct line *line)
{
	line->cells[INSTANCE].text = sheet->instance->name;
	line->cells[SECTION].text = sheet->section;
	for (int column = 0; column < COLUMNS; column++) {
		const struct cell *cell = &line->cells[column];

		if (!(sheet->shown & BIT(column)))
			continue;
		if (*cell->number.text)
			listing_quantity(sheet->listing, cell->number.text, cell->readable.text);
		else
			listing_text(sheet->listing, cell->text);
	}
}

/* The reads that the sections after it divide up. */
static void write_total(struct sheet *sheet, const char *name, const char *title,
			const struct read_total *total)
{
	struct line line = line_of_total(total);

	sheet->section = name;
	if (sheet->format == FORMAT_CSV)
		write_line(sheet, &line);
	else if (sheet->format == FORMAT_TEXT)
		fprintf(sheet->out, "\n%s: %s read%s, %s first-time and %s repeated\n", title,
			line.cells[READS].readable.text, plural(total->reads),
			line.cells[DISTINCT].readable.text, line.cells[REPEATED].readable.text);
	else
		for (int column = READS; column <= EXACT; column++)
			if (TOTALS & BIT(column))
				json_raw(&sheet->json, all_columns[column].name,
					 line.cells[column].number.text);
}

static void write_heading(const struct sheet *sheet, const char *heading)
{
	if (sheet->format == FORMAT_TEXT)
		fprintf(sheet->out, "\n%s\n", heading);
}

static void set_keys(struct line *line, enum grouping grouping, const struct read_total *total)
{
	const struct read_group *group = total->group;

	if (grouping == BY_FILE) {
		line->cells[FILE_NUMBER] = id_cell(total->key);
		if (group && group->block_size)
			line->cells[BLOCK_SIZE] =
				number_cell(group->block_size, show_bytes(group->block_size));
	} else if (grouping == BY_PROCESS) {
		line->cells[PID] = id_cell(group->pid);
		line->cells[TID] = id_cell(total->key);
		line->cells[COMM].text = *group->comm ? group->comm : NULL;
	} else if (total->key != NO_OBJECT) {
		line->cells[OBJECT] = id_cell(total->key);
	}
}

static void write_ranking(struct sheet *sheet, enum grouping grouping)
{
	static const struct {
		const char *name, *heading;
		unsigned int keys;
	} sections[GROUPINGS] = {
		[BY_FILE] = { "files", "By file:", BIT(FILE_NUMBER) | BIT(BLOCK_SIZE) },
		[BY_OBJECT] = { "objects",
				"By object (- is all but table and index blocks):", BIT(OBJECT) },
		[BY_PROCESS] = { "processes", "By process:", BIT(PID) | BIT(TID) | BIT(COMM) },
	};
	const struct ranking *ranking = &sheet->instance->rankings[grouping];
	size_t usual = sheet->format == FORMAT_TEXT ? TEXT_TOP : REPORT_ALL_ROWS;
	size_t top = sheet->summary->options.top ?: usual;

	write_heading(sheet, sections[grouping].heading);
	begin_section(sheet, sections[grouping].name, sections[grouping].keys | TOTALS);
	array_for_each(total, ranking->totals, MIN(top, ranking->count)) {
		struct line line = line_of_total(total);

		set_keys(&line, grouping, total);
		write_line(sheet, &line);
	}
	end_section(sheet);
	if (ranking->count > top)
		sheet_remark(sheet, "left out: %s more of the %s (--top all shows them)",
			     show_count(ranking->count - top).text, sections[grouping].name);
}

static void write_hottest(struct sheet *sheet)
{
	const struct instance_summary *instance = sheet->instance;

	write_heading(sheet,
		      instance->hottest_count ? "Hottest blocks:" : "No block was read twice.");
	begin_section(sheet, "hottest",
		      BIT(FILE_NUMBER) | BIT(RDBA) | BIT(SMALLFILE_BLOCK) | BIT(BIGFILE_BLOCK) |
			      BIT(READS));
	array_for_each(block, instance->hottest, instance->hottest_count) {
		struct line line = { .cells = { [FILE_NUMBER] = id_cell(block->file),
						[RDBA] = id_cell(block->rdba),
						[BIGFILE_BLOCK] = id_cell(block->rdba),
						[READS] = count_cell(block->reads, true) } };

		snprintf(line.cells[RDBA].readable.text, sizeof(struct shown), "0x%08x",
			 block->rdba);
		if (!block->is_in_bigfile)
			line.cells[SMALLFILE_BLOCK] = id_cell(block->rdba % SMALLFILE_BLOCKS);
		write_line(sheet, &line);
	}
	end_section(sheet);
}

static void write_curve(struct sheet *sheet, const char *name, const struct lru_curve *curve)
{
	bool is_brief = sheet->format == FORMAT_TEXT && !sheet->summary->options.fine;
	size_t first = is_brief && curve->count > TEXT_SIZES ? curve->count - TEXT_SIZES : 0;

	begin_section(sheet, name, BIT(CACHE_BYTES) | BIT(ABSORBED) | BIT(BAR));
	for (size_t i = first; i < curve->count; i++) {
		const struct lru_point *point = &curve->points[i];
		size_t length = lround(point->absorbed * (double)strlen(FULL_BAR));
		struct line line = { .cells = {
					     [CACHE_BYTES] = number_cell(point->bytes,
									 show_bytes(point->bytes)),
				     } };
		struct cell *share = &line.cells[ABSORBED];

		line.cells[BAR].text = &FULL_BAR[strlen(FULL_BAR) - length];
		/* Of the sizes that absorb nothing, the greatest says it all. */
		if (is_brief && i + 1 < curve->count && !point[1].absorbed)
			continue;
		snprintf(share->number.text, sizeof(struct shown), "%.6f", point->absorbed);
		snprintf(share->readable.text, sizeof(struct shown), "%.1f%%",
			 100 * point->absorbed);
		write_line(sheet, &line);
	}
	end_section(sheet);
}

static void write_advice(struct sheet *sheet, enum cache_kind kind)
{
	static const struct {
		const char *name, *sizes, *title;
	} caches[CACHE_KINDS] = {
		[CACHE_STORAGE] = { "storage_cache", "storage_cache_sizes",
				    "A further storage cache (all reads)" },
		[CACHE_BUFFER] = { "buffer_cache", "buffer_cache_sizes",
				   "A further buffer cache (no direct reads)" },
	};
	const struct lru_curve *curve = &sheet->instance->advice[kind];
	struct read_total total = { .reads = curve->reads,
				    .distinct = curve->first_time,
				    .is_exact = curve->is_exact };
	bool is_json = sheet->format == FORMAT_JSON;

	if (!sheet->instance->has_advice[kind]) {
		if (is_json)
			json_string(&sheet->json, caches[kind].name, NULL);
		return;
	}
	if (is_json)
		json_begin_object(&sheet->json, caches[kind].name);
	write_total(sheet, caches[kind].name, caches[kind].title, &total);
	write_curve(sheet, is_json ? "sizes" : caches[kind].sizes, curve);
	if (is_json)
		json_end_object(&sheet->json);
}

static void remark_on_instance(struct sheet *sheet, const char *name)
{
	const struct instance_summary *instance = sheet->instance;

	if (instance->uncounted)
		sheet_remark(
			sheet,
			"%s: the totals, files and hottest blocks lack %s reads; raise the module's memory_limit",
			name, show_count(instance->uncounted).text);
	if (instance->unseen)
		sheet_remark(
			sheet, "%s: the objects and processes lack %s reads, %s", name,
			show_count(instance->unseen).text,
			instance->has_advice[CACHE_STORAGE] ?
				"and so does the advice" :
				"which is too many for advice; give oractl more CPU, or narrow the run with --instance");
	if (summary_has_gaps(sheet->summary))
		sheet_remark(
			sheet,
			"%s: no advice, since reuse distances need every read and the probe was throttled; narrow the run with --instance or raise cpu_budget",
			name);
	if (instance->unsized)
		sheet_remark(
			sheet,
			"%s: %s blocks did not tell their size, and count as %s; --block-size sets it",
			name, show_count(instance->unsized).text,
			show_bytes(DEFAULT_BLOCK_SIZE).text);
}

static void write_instance(struct sheet *sheet)
{
	const struct instance_summary *instance = sheet->instance;
	const char *name = instance->name ?: "no known instance";
	char *title __free = escape_terminal(name, strlen(name));

	if (sheet->format == FORMAT_JSON) {
		json_begin_object(&sheet->json, NULL);
		json_string(&sheet->json, "instance", instance->name);
		json_integer(&sheet->json, "lost_events", instance->unseen);
	}
	write_total(sheet, "total", title, &instance->all);
	remark_on_instance(sheet, name);
	for (int grouping = 0; grouping < GROUPINGS; grouping++)
		write_ranking(sheet, grouping);
	write_hottest(sheet);
	for (int kind = 0; kind < CACHE_KINDS; kind++)
		write_advice(sheet, kind);
	if (sheet->format == FORMAT_JSON)
		json_end_object(&sheet->json);
}

static void begin_json(struct json *json, const struct report_probe *probe)
{
	const struct ot_probe_status *status = &probe->info.status;

	json_begin_object(json, NULL);
	json_integer(json, "format", JSON_FORMAT_VERSION);
	json_string(json, "state", ot_state_name(status->state));
	json_integer(json, "elapsed_ns", probe->elapsed_ns);
	json_integer(json, "paused_ns", status->paused_ns);
	json_begin_object(json, "lost");
	for (int loss = 0; loss < OT_LOSSES; loss++)
		json_integer(json, ot_loss_words(loss)->name, status->lost[loss]);
	json_end_object(json);
	json_begin_array(json, "instances");
}

void blocks_summary_write(FILE *out, const struct blocks_summary *summary)
{
	struct sheet sheet = {
		.out = out, .summary = summary, .format = summary->options.format, .json.out = out
	};
	const struct report_probe *probe = summary->probe;

	if (sheet.format == FORMAT_JSON) {
		begin_json(&sheet.json, probe);
	} else if (sheet.format == FORMAT_CSV) {
		sheet.shown = BIT(BAR) - 1;
		sheet.listing = listing_begin(out, FORMAT_CSV, NULL, all_columns, BAR);
	} else {
		fprintf(out, "== blocks read from storage in %s%s\n",
			show_duration(probe->elapsed_ns).text, summary->count ? "" : ": none");
	}
	remark_on_status(sheet.format == FORMAT_TEXT ? out : NULL, &probe->info);
	if (probe->info.status.lost[OT_LOSS_MISMATCH])
		sheet_remark(&sheet, "this Oracle version needs a profile of its own for kcbzvb");
	if (!summary->tells_buffered)
		sheet_remark(
			&sheet,
			"no buffer cache advice: without kcbzib and kcbldrget, direct reads cannot be told apart");
	for (size_t i = 0; i < summary->count; i++) {
		sheet.instance = &summary->instances[i];
		write_instance(&sheet);
	}
	if (sheet.format == FORMAT_JSON) {
		json_end_array(&sheet.json);
		json_end_object(&sheet.json);
	} else if (sheet.format == FORMAT_CSV) {
		listing_end(sheet.listing);
	}
}
