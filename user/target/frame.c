// SPDX-License-Identifier: GPL-2.0
#include "target/frame.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "target/image.h"
#include "target/names.h"
#include "util/alloc.h"

#define DWARF_RSP 7

/* False only if the call frame information at @address contradicts the state after a call. */
static bool may_follow_call(struct image *image, uint64_t address)
{
	Dwarf_Frame *frame __free = NULL;
	Dwarf_Op buffer[3], *operations;
	size_t count;

	image->cfi = image->cfi ?: dwarf_getcfi_elf(image->elf);
	if (dwarf_cfi_addrframe(image->cfi, address, &frame) ||
	    dwarf_frame_cfa(frame, &operations, &count))
		return true;
	if (count != 1 || operations->atom != DW_OP_bregx || operations->number != DWARF_RSP ||
	    operations->number2 != sizeof(uint64_t))
		return false;
	/* The outermost frame has no rule for its return address. */
	return dwarf_frame_register(frame, dwarf_frame_info(frame, NULL, NULL, NULL), buffer,
				    &operations, &count) ||
	       count;
}

int frame_check_return_address(struct binary *binary, const struct symbol *function)
{
	if (!name_is_cold_part(function->name) &&
	    function->value != binary->image->header->e_entry &&
	    may_follow_call(binary->image, function->value))
		return 0;
	return fail(
		"%s is not entered by a call, so a return probe would overwrite data on its stack; count it, or time it with --until",
		function->name);
}
