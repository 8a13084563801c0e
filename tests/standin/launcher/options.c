// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>

#include "launcher.h"

static char **options;
static char taken[] = "";

void set_options(char **words)
{
	options = words;
}

const char *text_option(const char *name, const char *fallback)
{
	size_t length = strlen(name);

	for (char **word = options; *word; word++) {
		if (!strncmp(*word, name, length) && (*word)[length] == '=') {
			fallback = *word + length + 1;
			*word = taken;
		}
	}
	return fallback;
}

long number_option(const char *name, long fallback, long min, long max)
{
	const char *text = text_option(name, NULL);
	char *end;
	long value;

	if (!text)
		return fallback;
	value = strtol(text, &end, 10);
	if (end == text || *end || value < min || value > max)
		errx(2, "%s=%s: give a number from %ld to %ld", name, text, min, max);
	return value;
}

void refuse_other_options(void)
{
	for (char **word = options; *word; word++)
		if (*word != taken)
			errx(2, "%s is no option of this command", *word);
}

int choose(const char *what, const char *word, const char *const *names, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (!strcmp(word, names[i]))
			return (int)i;
	fprintf(stderr, "standin: '%s' is no %s; choose from:", word, what);
	for (size_t i = 0; i < count; i++)
		fprintf(stderr, " %s", names[i]);
	fputc('\n', stderr);
	exit(2);
}
