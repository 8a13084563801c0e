// SPDX-License-Identifier: GPL-2.0
#include "target/site.h"

#include <inttypes.h>
#include <string.h>

#include "target/image.h"
#include "target/instruction.h"
#include "util/error.h"

#define ENDBR64 "\xf3\x0f\x1e\xfa"
#define HOTPATCH_NOP "\x66\x90"

struct code {
	const uint8_t *bytes;
	size_t size;
};

int site_at_address(const struct binary *binary, uint64_t address, struct site *site)
{
	const struct image *image = binary->image;
	const char *refusal;

	*site = (struct site){ .address = address };
	if (binary_code_offset(binary, address, &site->file_offset))
		return -1;
	refusal = instruction_refusal(image->bytes + site->file_offset,
				      image->size - site->file_offset);
	/* Each site of a glob would otherwise keep its own stretch of the file resident. */
	image_shed_pages(image);
	if (refusal)
		return fail("the instruction at 0x%" PRIx64 " cannot take a breakpoint: %s",
			    address, refusal);
	return 0;
}

/* Empty if the function's size is unknown or it is not in the file. */
static struct code code_of(const struct binary *binary, const struct symbol *function)
{
	struct code code = { 0 };

	code.bytes = image_bytes_at(binary->image, function->value, PF_X, &code.size);
	if (code.size > function->size)
		code.size = function->size;
	return code;
}

static int fail_at(const struct binary *binary, const struct symbol *function, uint64_t offset)
{
	return fail("cannot probe %s+%" PRIu64 " in %s: %s", function->name, offset, binary->path,
		    error_text());
}

static int place(const struct binary *binary, const struct symbol *function, uint64_t offset,
		 struct site *site)
{
	if (site_at_address(binary, function->value + offset, site))
		return fail_at(binary, function, offset);
	site->function_offset = offset;
	return 0;
}

/* Moves past @filler at @offset, if more of the function follows and no loop starts there. */
static size_t skip(struct code code, size_t offset, const char *filler)
{
	size_t next = offset + strlen(filler);

	if (next >= code.size || memcmp(code.bytes + offset, filler, strlen(filler)) != 0 ||
	    instruction_find_jump(code.bytes, code.size, next) != JUMP_NONE)
		return offset;
	return next;
}

int site_at_entry(const struct binary *binary, const struct symbol *function, struct site *site)
{
	struct code code = code_of(binary, function);
	size_t start, offset;

	if (instruction_find_jump(code.bytes, code.size, 0) == JUMP_FOUND)
		return fail(
			"%s in %s jumps back to its first instruction, so a probe there would count turns of a loop and not calls; to count those, probe %s+0",
			function->name, binary->path, function->name);
	/* Neither moves the stack pointer, and the usual push after them is cheaper to probe. */
	start = skip(code, 0, ENDBR64);
	offset = skip(code, start, HOTPATCH_NOP);
	if (!place(binary, function, offset, site)) {
		site->nop_before = offset - start;
		return 0;
	}
	/* endbr64 itself can be probed when what follows it cannot. */
	if (offset >= strlen(ENDBR64))
		return place(binary, function, 0, site);
	return -1;
}

static int check_offset(struct code code, uint64_t offset)
{
	if (!offset)
		return 0;
	if (!code.size)
		return fail("the function's extent is unknown");
	if (offset >= code.size)
		return fail("the function is only %zu bytes long", code.size);
	return instruction_check_boundary(code.bytes, code.size, offset);
}

int site_at_offset(const struct binary *binary, const struct symbol *function, uint64_t offset,
		   struct site *site)
{
	if (check_offset(code_of(binary, function), offset))
		return fail_at(binary, function, offset);
	return place(binary, function, offset, site);
}
