// SPDX-License-Identifier: GPL-2.0
/* Random expressions, compiled and run, against their direct evaluation by C's rules. */
#include <inttypes.h>

#include "compile_harness.h"

#define QUERIES 2500
#define RUNS 12
#define KEYS 2
#define ARGUMENTS 3
#define PRIMARY 12
#define UNARY 11

enum kind {
	NUMBER,
	NAME,
	PREFIX,
	CAST,
	READ,
	TEXT_TEST,
	INFIX,
	CHOICE
};

struct tree {
	enum kind kind;
	unsigned int which;
	s64 number;
	struct tree *child[3];
};

static const struct {
	const char *symbol;
	int precedence;
} infixes[] = {
	{ "||", 1 }, { "&&", 2 }, { "|", 3 }, { "^", 4 },  { "&", 5 },	{ "==", 6 },
	{ "!=", 6 }, { "<", 7 },  { ">", 7 }, { "<=", 7 }, { ">=", 7 }, { "<<", 8 },
	{ ">>", 8 }, { "+", 9 },  { "-", 9 }, { "*", 10 }, { "/", 10 }, { "%", 10 },
};

static const char *const types[] = { "u8", "u16", "u32", "s8", "s16", "s32", "s64" };
static const char *const names[] = { "arg0", "arg1", "arg2",	"%esi",
				     "dh",   "pid",  "latency", "retval" };
static const char *const patterns[] = { "a", "ab", "b", "ba", "aab" };
static const char *const text_tests[] = { "contains(str(%s), \"%s\")", "startswith(str(%s), '%s')",
					  "(str(%s) == \"%s\")" };

/* One event. A failure gives the poison, and the answer must not depend on that. */
static struct {
	s64 arguments[ARGUMENTS], retval, latency, poison;
	bool failed;
} event;

static u64 seed;
static struct tree forest[4096];
static size_t trees;

static u64 draw(u64 below)
{
	seed = seed * 6364136223846793005ULL + 1442695040888963407ULL;
	return (seed >> 24) % below;
}

static s64 draw_value(void)
{
	static const u64 edges[] = { 0,	      0x80,	0x100,	    0x8000,
				     0x10000, 1U << 31, 1ULL << 32, 1ULL << 63 };

	switch (draw(5)) {
	case 0:
		return (s64)draw(7) - 2;
	case 1:
		return (edges[draw(ARRAY_SIZE(edges))] + draw(3) - 1) * (draw(4) ? 1 : -1);
	case 2:
		return draw(1ULL << 32) << 32 | draw(1ULL << 32);
	case 3:
		return 8 * draw(9);
	default:
		return FAKE_ADDRESS + draw(256);
	}
}

static struct tree *grow(int depth, size_t name_count)
{
	static const enum kind inner[] = { PREFIX, CAST,  READ,	 TEXT_TEST, CHOICE, INFIX,
					   INFIX,  INFIX, INFIX, INFIX,	    INFIX };
	static const int children[] = { [PREFIX... TEXT_TEST] = 1, [INFIX] = 2, [CHOICE] = 3 };
	struct tree *tree = &forest[trees++];

	tree->kind = depth && draw(5) ? inner[draw(ARRAY_SIZE(inner))] :
		     draw(5) < 2      ? NUMBER :
					NAME;
	tree->which = draw(tree->kind == NAME ? name_count : 1 << 20);
	tree->number = draw_value();
	for (int i = 0; i < children[tree->kind]; i++)
		tree->child[i] = grow(depth - 1, name_count);
	return tree;
}

static unsigned int pick(const struct tree *tree, size_t among)
{
	return tree->which % among;
}

static char *write_tree(const struct tree *tree, int least_precedence);

static char *write_infix(const struct tree *tree, int precedence)
{
	const char *symbol = infixes[pick(tree, ARRAY_SIZE(infixes))].symbol;
	char *a __free = write_tree(tree->child[0], precedence);
	char *b __free = write_tree(tree->child[1], precedence + 1);

	/* An unsigned type would make >> shift zeros in, and a plain 0 is refused as a divisor. */
	if (!strcmp(symbol, ">>"))
		return xasprintf("(long)(%s) >> %s", a, b);
	return xasprintf(precedence == 10 ? "%s %s +%s" : "%s %s %s", a, symbol, b);
}

static char *write_choice(const struct tree *tree)
{
	char *condition __free = write_tree(tree->child[0], 1);
	char *a __free = write_tree(tree->child[1], 0);
	char *b __free = write_tree(tree->child[2], 0);

	return xasprintf("%s ? %s : %s", condition, a, b);
}

static char *write_unary(const struct tree *tree)
{
	char *a __free = write_tree(tree->child[0], tree->kind <= CAST ? UNARY : 0);

	if (tree->kind == PREFIX)
		return xasprintf("%c%s", "-~!"[pick(tree, 3)], a);
	if (tree->kind == TEXT_TEST)
		return xasprintf(text_tests[pick(tree, 3)], a, patterns[pick(tree, 5)]);
	return xasprintf(tree->kind == CAST ? "(%s)%s" : "%s(%s)", types[pick(tree, 7)], a);
}

/* With no more brackets than C needs. */
static char *write_tree(const struct tree *tree, int least_precedence)
{
	int precedence = PRIMARY;
	char *text __free = NULL;

	if (tree->kind == NUMBER) {
		text = xasprintf(pick(tree, 2) ? "%lld" : "%#llx", tree->number);
	} else if (tree->kind == NAME) {
		text = xstrdup(names[tree->which]);
	} else if (tree->kind == INFIX) {
		precedence = infixes[pick(tree, ARRAY_SIZE(infixes))].precedence;
		text = write_infix(tree, precedence);
	} else if (tree->kind == CHOICE) {
		precedence = 0;
		text = write_choice(tree);
	} else {
		text = write_unary(tree);
	}
	return xasprintf(precedence < least_precedence ? "(%s)" : "%s", text);
}

static s64 poisoned(void)
{
	event.failed = true;
	return event.poison;
}

static s64 convert(unsigned int type, s64 x)
{
	const s64 results[] = { (u8)x, (u16)x, (u32)x, (int8_t)x, (int16_t)x, (int32_t)x, x };

	return results[type];
}

static s64 evaluate(const struct tree *tree);

static s64 evaluate_infix(const struct tree *tree)
{
	unsigned int which = pick(tree, ARRAY_SIZE(infixes));
	const char *symbol = infixes[which].symbol;
	s64 a = evaluate(tree->child[0]), b;

	if (which < 2)
		return which ? a && evaluate(tree->child[1]) : a || evaluate(tree->child[1]);
	b = evaluate(tree->child[1]);
	if (*symbol == '/' || *symbol == '%')
		return !b	      ? poisoned() :
		       *symbol == '/' ? (s64)((__int128)a / b) :
					(s64)((__int128)a % b);
	return (s64[]){ a | b,	       a ^ b,	   a & b,      a == b,	  a != b,
			(a < b),       (a > b),	   a <= b,     a >= b,	  (u64)a << (b & 63),
			a >> (b & 63), (u64)a + b, (u64)a - b, (u64)a * b }[which - 2];
}

static s64 evaluate_text_test(const struct tree *tree, u64 address)
{
	const char *pattern = patterns[pick(tree, 5)], *text;

	if (address - FAKE_ADDRESS >= sizeof(fake.memory))
		return poisoned() & 1;
	text = fake.memory + (address - FAKE_ADDRESS);
	if (pick(tree, 3) == 2)
		return !strcmp(text, pattern);
	return pick(tree, 3) ? strstr(text, pattern) == text : !!strstr(text, pattern);
}

static s64 evaluate(const struct tree *tree)
{
	static const unsigned int sizes[] = { 1, 2, 4, 1, 2, 4, 8 };
	const s64 *arguments = event.arguments;
	s64 a, word = 0;

	if (tree->kind == NUMBER)
		return tree->number;
	if (tree->kind == NAME)
		return (s64[]){ arguments[0],
				arguments[1],
				arguments[2],
				(u32)arguments[1],
				(u8)(arguments[2] >> 8),
				fake.task[OT_TASK_PID],
				event.latency,
				event.retval }[tree->which];
	if (tree->kind == INFIX)
		return evaluate_infix(tree);
	a = evaluate(tree->child[0]);
	switch (tree->kind) {
	case PREFIX:
		return (s64[]){ -(u64)a, ~a, !a }[pick(tree, 3)];
	case CAST:
		return convert(pick(tree, 7), a);
	case READ:
		if (!ot_user_copy(&word, a, sizes[pick(tree, 7)]))
			word = poisoned();
		return convert(pick(tree, 7), word);
	case TEXT_TEST:
		return evaluate_text_test(tree, a);
	default:
		return evaluate(tree->child[a ? 1 : 2]);
	}
}

static void run_event(struct rig *rig, enum pairing pairing)
{
	for (int i = 0; i < ARGUMENTS; i++)
		rig->regs[REG_RDI - i] = event.arguments[i] = draw_value();
	event.retval = draw_value();
	event.latency = draw(100);
	fake.task[OT_TASK_PID] = draw(3);
	rig_forget(rig);
	rig_enter(rig);
	if (!rig_run(rig, OT_PHASE_ENTRY) && pairing == PAIRING_CALL)
		return;
	fake.task[OT_TASK_NOW] += event.latency;
	rig_return(rig, event.retval, event.latency);
}

/* The expressions are the filter, the value and the keys. */
static bool agrees(struct rig *rig, struct tree *const *expressions)
{
	const struct ot_row *row = rig_row(rig);
	bool wanted, same;

	event.failed = false;
	event.poison = draw_value();
	wanted = evaluate(expressions[0]);
	same = wanted && row && row->count == 1;
	for (int i = 1; wanted && i < 2 + KEYS; i++) {
		s64 value = evaluate(expressions[i]);

		same = same && value == (i == 1 ? row->min : (s64)row->key[i - 2]);
	}
	if (row)
		return same && !rig_losses(rig);
	return rig_losses(rig) ? event.failed : !wanted;
}

static void check_queries(enum pairing pairing, size_t name_count)
{
	size_t refused = 0, recorded = 0, lost = 0;

	for (size_t i = 0; i < sizeof(fake.memory) - 1; i++)
		fake.memory[i] = "aab\0\xff"[draw(5)];
	for (int round = 0; round < QUERIES; round++) {
		struct query query = { .kind = OT_TABLE_SUM, .key_count = KEYS };
		const char **texts[] = { &query.where, &query.value, &query.keys[0],
					 &query.keys[1] };
		struct tree *expressions[2 + KEYS];
		struct rig rig;

		trees = 0;
		for (int i = 0; i < 2 + KEYS; i++) {
			expressions[i] = grow(draw(i == round % 4 ? 6 : 3), name_count);
			*texts[i] = write_tree(expressions[i], 0);
		}
		if (!rig_load_at(&rig, &query, &a_function, pairing)) {
			assert_non_null(strstr(error_text(), "simplify"));
			refused++;
		}
		for (int run = 0; rig.machine && run < RUNS; run++) {
			run_event(&rig, pairing);
			if (!agrees(&rig, expressions))
				fail_msg(
					"--where '%s' --sum '%s' --by '%s, %s' with %#llx, %#llx, %#llx",
					query.where, query.value, query.keys[0], query.keys[1],
					event.arguments[0], event.arguments[1], event.arguments[2]);
			recorded += !!rig_row(&rig);
			lost += rig_losses(&rig);
		}
		rig_free(&rig);
		for (int i = 0; i < 2 + KEYS; i++)
			free((char *)*texts[i]);
	}
	assert_true(refused < QUERIES / 5);
	assert_true(recorded > QUERIES * RUNS / 5);
	assert_true(lost > QUERIES * RUNS / 20);
}

static void at_entry(void **state)
{
	(void)state;
	check_queries(PAIRING_CALL, ARRAY_SIZE(names) - 2);
}

static void from_entry_to_return(void **state)
{
	(void)state;
	check_queries(PAIRING_CALL, ARRAY_SIZE(names));
}

static void from_one_probe_to_another(void **state)
{
	(void)state;
	check_queries(PAIRING_APART, ARRAY_SIZE(names) - 1);
}

static void any_text_is_compiled_or_refused(void **state)
{
	static const char *const words[] = {
		"arg0",	 "retval", "comm", "func",  "str(", "u32(",  "hex(", "contains(",
		"strn(", "(",	   ")",	   ")",	    ",",    "?",     ":",    "==",
		"&&",	 "%",	   "rax",  "-",	    "1",    "1.5ms", "0x",   "'a'",
		"\"",	 "\\",	   " ",	   "(int)", "\xc3", "\n",
	};
	size_t accepted = 0;

	(void)state;
	for (int round = 0; round < 20000; round++) {
		char text[128] = "", *end = text;
		struct query query = { .keys = { text }, .key_count = 1, .emits = round % 2 };
		struct rig rig;

		for (int count = 1 + draw(7); count--;)
			end = stpcpy(end, words[draw(ARRAY_SIZE(words))]);
		assert_in_range(expression_length(text), 0, strlen(text));
		if (rig_load_at(&rig, &query, &a_function, PAIRING_CALL))
			accepted++;
		else
			assert_non_null(strchr(error_text(), '^'));
		rig_free(&rig);
	}
	assert_true(accepted > 500);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(at_entry),
		cmocka_unit_test(from_entry_to_return),
		cmocka_unit_test(from_one_probe_to_another),
		cmocka_unit_test(any_text_is_compiled_or_refused),
	};

	seed = argc > 1 ? strtoull(argv[1], NULL, 0) : 1;
	return cmocka_run_group_tests(tests, NULL, NULL);
}
