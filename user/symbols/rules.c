// SPDX-License-Identifier: GPL-2.0
#include "symbols/rules.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <gelf.h>
#include <string.h>
#include <sys/param.h>

#include "target/code.h"
#include "util/alloc.h"

#define REGISTER_IP 16
#define PLACES_TRIED 200
#define PERCENT_WITH_POINTER 85 /* the rest are prologues, leaves and assembler */
#define LARGE_SEGMENT_SIZE (16 << 20)
/* Version 1, then the encodings that linkers use: pcrel sdata4, udata4 and datarel sdata4. */
#define EH_FRAME_HDR_SIGNATURE 0x3b031b01

struct eh_frame_hdr {
	uint32_t signature;
	int32_t eh_frame_offset;
	uint32_t entry_count;
	struct {
		int32_t start_offset, fde_offset; /* from the header's own address */
	} entries[];
};

struct reader {
	Dwarf_CFI *cfi;
	uint64_t code;
	rules_visitor *visit;
	void *context;
	const struct eh_frame_hdr *header; /* NULL if the file has no search table */
	uint64_t header_address;
};

static void load_search_table(struct reader *reader, Elf *elf)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		const struct eh_frame_hdr *header;
		Elf_Data *data;

		if (segment.p_type != PT_GNU_EH_FRAME || segment.p_filesz < sizeof(*header))
			continue;
		data = elf_getdata_rawchunk(elf, (int64_t)segment.p_offset, segment.p_filesz,
					    ELF_T_WORD);
		header = data ? data->d_buf : NULL;
		if (header && header->signature == EH_FRAME_HDR_SIGNATURE &&
		    header->entry_count <=
			    (data->d_size - sizeof(*header)) / sizeof(header->entries[0])) {
			reader->header = header;
			reader->header_address = segment.p_vaddr;
		}
		return;
	}
}

/* The first address above @address at which call frame information can start. It need not be
 * aligned. */
static uint64_t find_next_function(const struct reader *reader, uint64_t address)
{
	uint64_t next = UINT64_MAX;

	if (!reader->header)
		return address + 1;
	for (size_t low = 0, high = reader->header->entry_count; low < high;) {
		size_t middle = low + (high - low) / 2;
		uint64_t start =
			reader->header_address + reader->header->entries[middle].start_offset;

		if (start <= address) {
			low = middle + 1;
		} else {
			high = middle;
			next = start;
		}
	}
	return next;
}

/* Returns an enum ot_rule_slot. */
static unsigned int slot_of(Dwarf_Frame *frame, int number)
{
	Dwarf_Op room[3], *ops;
	size_t count;
	uint64_t below;

	if (dwarf_frame_register(frame, number, room, &ops, &count))
		return OT_SLOT_UNKNOWN;
	if (!count)
		return OT_SLOT_UNCHANGED;
	if (count != 2 || ops[0].atom != DW_OP_call_frame_cfa)
		return OT_SLOT_UNKNOWN;
	if (ops[1].atom == DW_OP_breg0 + OT_DWARF_BP && !ops[1].number)
		return OT_SLOT_AT_BP;
	below = -ops[1].number;
	return ops[1].atom != DW_OP_plus_uconst || below % 8 || below / 8 >= OT_SLOT_AT_BP ?
		       OT_SLOT_UNKNOWN :
		       below / 8;
}

/* A rule without slots; OT_RULE_UNKNOWN if a value does not fit. */
static struct ot_rule make_rule(enum ot_rule_kind kind, uint64_t base, uint64_t distance,
				uint64_t operand)
{
	const uint64_t distance_limit = 1 << (OT_RULE_DISTANCE_BITS - 1);

	if (base >= OT_DWARF_REGISTER_COUNT || operand >> OT_RULE_OPERAND_BITS ||
	    distance + distance_limit >= 2 * distance_limit)
		return (struct ot_rule){ .kind = OT_RULE_UNKNOWN };
	return (struct ot_rule){
		.kind = kind, .base = base, .distance = (int64_t)distance, .operand = operand
	};
}

/* Linkers write: sp + 8 + (((ip & 15) >= THRESHOLD) << 3). */
static bool is_plt_expression(const Dwarf_Op *ops, size_t count)
{
	return count == 9 && ops[1].atom == DW_OP_breg0 + REGISTER_IP && !ops[1].number &&
	       ops[2].atom == DW_OP_lit15 && ops[3].atom == DW_OP_and && ops[5].atom == DW_OP_ge &&
	       ops[6].atom == DW_OP_lit3 && ops[7].atom == DW_OP_shl && ops[8].atom == DW_OP_plus;
}

static struct ot_rule translate_cfa(Dwarf_Frame *frame)
{
	Dwarf_Op *ops;
	size_t count;
	uint64_t base;

	if (dwarf_frame_cfa(frame, &ops, &count) || !count)
		return (struct ot_rule){ .kind = OT_RULE_UNKNOWN };
	if (count == 1 && ops->atom == DW_OP_bregx)
		return make_rule(OT_RULE_DIRECT, ops->number, ops->number2, 0);
	base = ops->atom - DW_OP_breg0;
	if (count == 1)
		return make_rule(OT_RULE_DIRECT, base, ops->number, 0);
	if (is_plt_expression(ops, count))
		return make_rule(OT_RULE_PLT, base, ops->number, ops[4].atom - DW_OP_lit0);
	/* A function that realigns its stack saves the CFA in its frame. */
	if (count == 2 && ops[1].atom == DW_OP_deref)
		return make_rule(OT_RULE_INDIRECT, base, ops->number, 0);
	if (count == 3 && ops[1].atom == DW_OP_deref && ops[2].atom == DW_OP_plus_uconst &&
	    ops[2].number % 8 == 0)
		return make_rule(OT_RULE_INDIRECT, base, ops->number, ops[2].number / 8);
	return (struct ot_rule){ .kind = OT_RULE_UNKNOWN };
}

static struct ot_rule rule_of(Dwarf_Frame *frame)
{
	unsigned int ip_slot = slot_of(frame, REGISTER_IP);
	struct ot_rule rule = translate_cfa(frame);
	Dwarf_Op room[3], *ops;
	size_t count;

	if (ip_slot == OT_SLOT_UNCHANGED)
		return (struct ot_rule){ .kind = OT_RULE_OUTERMOST };
	if (ip_slot != 1) {
		if (rule.kind != OT_RULE_DIRECT ||
		    dwarf_frame_register(frame, REGISTER_IP, room, &ops, &count) || count != 1 ||
		    ops->atom != DW_OP_regx || ops->number >= OT_DWARF_REGISTER_COUNT)
			return (struct ot_rule){ .kind = OT_RULE_UNKNOWN };
		rule.kind = OT_RULE_RETURN_IN_REGISTER;
		rule.operand = ops->number;
	}
	rule.bp_slot = slot_of(frame, OT_DWARF_BP);
	rule.bx_slot = slot_of(frame, OT_DWARF_BX);
	return rule;
}

/* @end, which is always above the address, tells how far the rule holds. */
static struct ot_rule rule_at(const struct reader *reader, uint64_t address, uint64_t *end)
{
	Dwarf_Frame *frame __free = NULL;
	bool is_signal = false;
	Dwarf_Addr stop = 0;

	if (dwarf_cfi_addrframe(reader->cfi, address, &frame) ||
	    dwarf_frame_info(frame, NULL, &stop, &is_signal) < 0 || stop <= address) {
		*end = find_next_function(reader, address);
		return (struct ot_rule){ .kind = OT_RULE_FRAME_POINTER };
	}
	*end = stop;
	return is_signal ? (struct ot_rule){ .kind = OT_RULE_SIGNAL } : rule_of(frame);
}

/* Trying a few places spares the reading of a program as large as Oracle. */
static bool needs_rules(const struct reader *reader, uint64_t address, uint64_t size)
{
	unsigned int with = 0, without = 0;
	uint64_t end;

	/*
	 * Even a library that keeps frame pointers has assembly code and the return from a signal.
	 */
	if (size < LARGE_SEGMENT_SIZE)
		return true;
	for (unsigned int i = 0; i < PLACES_TRIED; i++) {
		struct ot_rule rule = rule_at(reader, address + size / PLACES_TRIED * i, &end);

		with += rule.kind == OT_RULE_DIRECT && rule.base == OT_DWARF_BP;
		without += rule.kind == OT_RULE_DIRECT && rule.base == OT_DWARF_SP;
	}
	return 100 * with < PERCENT_WITH_POINTER * (with + without);
}

static bool is_same(struct ot_rule a, struct ot_rule b)
{
	return !memcmp(&a, &b, sizeof(a));
}

static void read_page(const struct reader *reader, uint64_t address, uint64_t offset, uint64_t size)
{
	struct ot_rule rules[OT_MAX_RULES], last = { .kind = OT_RULE_FRAME_POINTER };
	size_t count = 0;

	for (uint64_t at = address, end; at - address < size && count < OT_MAX_RULES; at = end) {
		struct ot_rule rule = rule_at(reader, at, &end);

		if (is_same(rule, last))
			continue;
		last = rule;
		if (count == OT_MAX_RULES - 1)
			rule = (struct ot_rule){ .kind = OT_RULE_UNKNOWN };
		rule.from = (offset + at - address) % OT_RULES_PAGE;
		rules[count++] = rule;
	}
	if (count)
		reader->visit(reader->context, ot_rules_id(reader->code, offset), rules, count);
}

static void read_segment(void *context, uint64_t address, uint64_t offset, uint64_t size)
{
	if (!needs_rules(context, address, size))
		return;
	for (uint64_t done = 0, step; done < size; done += step) {
		step = MIN(size - done, OT_RULES_PAGE - (offset + done) % OT_RULES_PAGE);
		read_page(context, address + done, offset + done, step);
	}
}

void rules_for_each_page(const struct binary *binary, rules_visitor *visit, void *context)
{
	struct reader reader = { .cfi = dwarf_getcfi_elf(code_elf(binary)),
				 .code = ot_code_id(binary->mapped_id.inode,
						    code_file_size(binary)),
				 .visit = visit,
				 .context = context };

	if (!reader.cfi)
		return;
	load_search_table(&reader, code_elf(binary));
	code_for_each_segment(binary, read_segment, &reader);
	dwarf_cfi_end(reader.cfi);
}
