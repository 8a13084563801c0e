// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "commands/command.h"
#include "commands/options.h"
#include "commands/probe_options.h"
#include "oracle/plan.h"
#include "probe/catalog.h"
#include "probe/plan.h"
#include "report/listing.h"
#include "target/function.h"
#include "target/kernel.h"
#include "util/alloc.h"
#include "util/units.h"

struct arguments {
	struct request request;
	enum format format;
};

struct entry {
	char *what, *detail;
	const char *file;
	uint64_t address;
};

struct catalog {
	const struct request *request;
	struct plan plan; /* for its targets */
	const struct binary *binary; /* being searched */
	struct entry *entries;
	size_t count;
};

static error_t parse(int key, char *arg, struct argp_state *state)
{
	struct arguments *arguments = state->input;

	if (key == ARGP_KEY_INIT) {
		state->child_inputs[0] = &arguments->request;
		state->child_inputs[1] = &arguments->format;
	} else if (key == ARGP_KEY_ARG && !arguments->request.what) {
		arguments->request.what = arg;
	} else if (key == ARGP_KEY_ARG) {
		argp_error(state, "'%s' is one word too many: put a glob in quotes", arg);
	} else if (key == ARGP_KEY_NO_ARGS) {
		argp_error(state, "give a pattern, such as 'kcb*', 'usdt:*' or 'syscall:*read*'");
	} else {
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

static const struct argp argp = {
	.parser = parse,
	.children = (const struct argp_child[]){ { .argp = &file_argp },
						 { .argp = &format_argp },
						 { 0 } },
	.args_doc = "PATTERN",
	.doc = "List what add-probe can attach to. It needs no module.\v"
	       "PATTERN is a glob for functions, or one after usdt:, kernel:, syscall:, "
	       "tracepoint: or timer:. Without --binary or --pid, functions are those of the running "
	       "Oracle instances.\n\n"
	       "Examples:\n"
	       "  oractl list 'kcbz*'\n"
	       "  oractl list 'usdt:*' --pid 4242\n"
	       "  oractl list 'kernel:vfs_*'\n"
	       "  oractl list 'tracepoint:sched:*' --format csv",
};

static struct entry *add_entry(struct catalog *catalog, const char *prefix, const char *name)
{
	struct entry *entry = array_push(catalog->entries, catalog->count);

	entry->what = xasprintf("%s%s", prefix, name);
	entry->file = catalog->binary ? catalog->binary->path : NULL;
	return entry;
}

static void add_function(struct catalog *catalog, const struct function *function)
{
	const struct symbol *symbol = &function->symbol;
	struct entry *entry = add_entry(catalog, "", function->name);
	bool is_renamed = strcmp(symbol->name, function->name) != 0;
	char *kind __free =
		symbol->kind == SYMBOL_RESOLVER ?
			xstrdup("IFUNC") :
			xasprintf("%" PRIu64 " byte%s", symbol->size, plural(symbol->size));

	entry->address = symbol->value;
	entry->detail = xasprintf("%s%s%s", kind, is_renamed ? ", symbol " : "",
				  is_renamed ? symbol->name : "");
}

static int list_functions(struct catalog *catalog, const char *pattern)
{
	if (oracle_find_targets(&catalog->plan, catalog->request))
		return -1;
	array_for_each(target, catalog->plan.targets.items, catalog->plan.targets.count) {
		struct function_set functions __function_set = { 0 };

		catalog->binary = target->binary;
		function_list_matches(target->binary, pattern, &functions);
		array_for_each(function, functions.items, functions.count)
			add_function(catalog, function);
	}
	return 0;
}

/* "arg0: s32 %edi, arg1: u64 8(%rsp)", from the note's "-4@%edi 8@8(%rsp)". */
static char *describe_arguments(const char *arguments)
{
	char *copy __free = xstrdup(arguments);
	char *text = xstrdup(""), *rest, *place;
	unsigned int index = 0;

	for (char *word = strtok_r(copy, " ", &rest); word; word = strtok_r(NULL, " ", &rest)) {
		char *earlier __free = text;
		long size = strtol(word, &place, 10);

		if (*place == '@' && size >= -8 && size <= 8)
			text = xasprintf("%s%sarg%u: %c%ld %s", earlier, index ? ", " : "", index,
					 size < 0 ? 's' : 'u', 8 * labs(size), place + 1);
		else
			text = xasprintf("%s%sarg%u: %s", earlier, index ? ", " : "", index, word);
		index++;
	}
	return text;
}

static int list_usdt(struct catalog *catalog, const char *pattern)
{
	if (plan_find_targets(&catalog->plan, catalog->request, catalog->request->what))
		return -1;
	array_for_each(target, catalog->plan.targets.items, catalog->plan.targets.count) {
		struct usdt_note *notes __free = NULL;
		size_t count = probe_list_usdt(target->binary, pattern, &notes);

		catalog->binary = target->binary;
		array_for_each(note, notes, count) {
			char *name __free = xasprintf("%s:%s", note->provider, note->name);
			struct entry *entry = add_entry(catalog, USDT_PREFIX, name);

			entry->address = note->address;
			entry->detail = describe_arguments(note->arguments);
		}
	}
	return 0;
}

static int list_kernel(struct catalog *catalog, const char *pattern)
{
	struct kernel_function *functions;
	size_t count;

	if (kernel_find_functions(KERNEL_SYMBOLS, pattern, SIZE_MAX, &functions, &count))
		return -1;
	array_for_each(function, functions, count)
		add_entry(catalog, KERNEL_PREFIX, function->name)->detail =
			function->copies > 1 ? xasprintf("%zu functions", function->copies) : NULL;
	kernel_functions_free(functions, count);
	return 0;
}

static int list_syscalls(struct catalog *catalog, const char *pattern)
{
	unsigned int *numbers __free = NULL;
	size_t count;

	if (syscall_find(pattern, &numbers, &count))
		return -1;
	array_for_each(number, numbers, count)
		add_entry(catalog, SYSCALL_PREFIX, syscall_name(*number) ?: pattern)->detail =
			xasprintf("number %u", *number);
	return 0;
}

static void add_tracepoint(const char *name, void *catalog)
{
	add_entry(catalog, TRACEPOINT_PREFIX, name);
}

static int list_tracepoints(struct catalog *catalog, const char *pattern)
{
	return probe_list_tracepoints(pattern, add_tracepoint, catalog);
}

/* Any rate is a probe, so a glob gives the usual one. */
static int list_timer(struct catalog *catalog, const char *pattern)
{
	const char *rate = name_is_glob(pattern) ? "99" : pattern;
	unsigned int hz;

	if (probe_timer_rate(rate, &hz))
		return -1;
	add_entry(catalog, TIMER_PREFIX, rate)->detail =
		xasprintf("samples a second on each busy CPU: 1 to %d", OT_MAX_TIMER_HZ);
	return 0;
}

static int collect(struct catalog *catalog, const char *what)
{
	static const struct {
		const char *prefix;
		int (*list)(struct catalog *catalog, const char *pattern);
	} kinds[] = {
		{ USDT_PREFIX, list_usdt },	   { KERNEL_PREFIX, list_kernel },
		{ SYSCALL_PREFIX, list_syscalls }, { TRACEPOINT_PREFIX, list_tracepoints },
		{ TIMER_PREFIX, list_timer },
	};

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		const char *pattern = probe_after_prefix(what, kinds[i].prefix);

		if (pattern)
			return kinds[i].list(catalog, *pattern ? pattern : "*");
	}
	return list_functions(catalog, what);
}

static int by_name(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;

	return strcmp(a->what, b->what) ?:
		       strcmp(a->file ?: "", b->file ?: "") ?:
		       (a->address > b->address) - (a->address < b->address);
}

static void show(struct catalog *catalog, enum format format)
{
	bool in_files = catalog->binary;
	const struct listing_column columns[] = {
		{ "probe", "probe", false },
		{ "address", in_files ? "address" : NULL, false },
		{ "detail", "detail", false },
		{ "file", catalog->plan.targets.count > 1 ? "file" : NULL, false },
	};
	struct listing *listing =
		listing_begin(stdout, format, "probes", columns, ARRAY_SIZE(columns));

	qsort(catalog->entries, catalog->count, sizeof(*catalog->entries), by_name);
	array_for_each(entry, catalog->entries, catalog->count) {
		char *address __free = NULL;

		if (entry > catalog->entries && !by_name(entry - 1, entry))
			continue;
		address = xasprintf("0x%" PRIx64, entry->address);
		listing_text(listing, entry->what);
		listing_text(listing, in_files ? address : NULL);
		listing_text(listing, entry->detail);
		listing_text(listing, entry->file);
	}
	listing_end(listing);
}

static void catalog_free(struct catalog *catalog)
{
	array_for_each(entry, catalog->entries, catalog->count) {
		free(entry->what);
		free(entry->detail);
	}
	free(catalog->entries);
	plan_free(&catalog->plan);
}

int command_list(int argc, char **argv)
{
	struct arguments arguments = { 0 };
	struct catalog catalog
		__attribute__((cleanup(catalog_free))) = { .request = &arguments.request };

	argp_parse(&argp, argc, argv, 0, NULL, &arguments);
	if (collect(&catalog, arguments.request.what))
		return -1;
	if (!catalog.count)
		return fail("nothing%s%s matches %s; * stands for any part of a name",
			    catalog.binary ? " in " : "",
			    catalog.binary ? catalog.binary->path : "", arguments.request.what);
	show(&catalog, arguments.format);
	return 0;
}
