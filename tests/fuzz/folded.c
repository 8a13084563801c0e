// SPDX-License-Identifier: GPL-2.0
// runs: 15000
/* Folded stacks. What is accepted is written in every format, and must read back as heavy. */
#include "flame/folded.h"

#include "flame/html.h"
#include "flame/pprof.h"
#include "fuzz.h"

static void write_and_read_back(const struct flame *flame)
{
	struct flame again __flame = { 0 };
	char *text __free = NULL;
	size_t size, folded_size;
	FILE *file = checked_allocation(open_memstream(&text, &size));

	folded_write(file, flame);
	folded_size = ftell(file);
	html_write(file, flame);
	pprof_write(file, flame);
	fclose(file);
	file = open_input(text, folded_size);
	require(folded_read(file, "what was written", 1, &again));
	require(again.total == flame->total ? 0 : fail("the total changed"));
	fclose(file);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct flame flame __flame = { .unit = size % 2 ? FLAME_NS : FLAME_SAMPLES };
	FILE *file = open_input(data, size);

	if (!folded_read(file, "fuzz.folded", size % 2 ? 1000000 : 1, &flame) && flame.total)
		write_and_read_back(&flame);
	fclose(file);
	return 0;
}
