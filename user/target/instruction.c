// SPDX-License-Identifier: GPL-2.0
#include "target/instruction.h"

#include <capstone/capstone.h>
#include <stdbool.h>
#include <string.h>

#include "util/error.h"

#define MAX_INSTRUCTION 15
#define IS_ONE_OF(byte, set) (memchr(set, byte, sizeof(set) - 1) != NULL)

#define PREFIXES "\x26\x2e\x36\x3e\x64\x65\x66\x67\xf0\xf2\xf3"
#define SEGMENT_PREFIXES "\x26\x2e\x36\x3e"
#define PORT_OPCODES "\x6c\x6d\x6e\x6f\xe4\xe5\xe6\xe7\xec\xed\xee\xef"
#define TRAP_OPCODES "\xcc\xcd\xce\xcf\xf1"
#define PRIVILEGED_OPCODES "\xf4\xfa\xfb"
#define INVALID_OPCODES \
	"\x06\x07\x0e\x16\x17\x1e\x1f\x27\x2f\x37\x3f\x60\x61\x62\x82\x9a\xd4\xd5\xd6\xea"

static const char *opcode_refusal(uint8_t opcode)
{
	if (IS_ONE_OF(opcode, PORT_OPCODES))
		return "it is port input or output";
	if (IS_ONE_OF(opcode, TRAP_OPCODES))
		return "it is a breakpoint or interrupt instruction";
	if (IS_ONE_OF(opcode, PRIVILEGED_OPCODES))
		return "it is privileged (hlt, cli or sti)";
	if (IS_ONE_OF(opcode, INVALID_OPCODES))
		return "it is not valid in 64-bit code";
	return NULL;
}

static bool is_short_jump(uint8_t opcode)
{
	return opcode == 0xeb || (opcode & 0xf0) == 0x70;
}

static bool is_long_conditional_jump(const uint8_t *opcode)
{
	return opcode[0] == 0x0f && (opcode[1] & 0xf0) == 0x80;
}

/* The kernel emulates these; to it, a nop is a jump of no distance. */
static bool is_emulated_branch(uint8_t opcode)
{
	return is_short_jump(opcode) || IS_ONE_OF(opcode, "\x90\xe8\xe9");
}

/* The kernel judges the opcode after a VEX or EVEX prefix as if it stood alone. */
static const char *vector_refusal(const uint8_t *prefix)
{
	uint8_t opcode = prefix[*prefix == 0xc5 ? 2 : *prefix == 0xc4 ? 3 : 4];

	if (is_emulated_branch(opcode) || opcode_refusal(opcode))
		return "it is a vector instruction that the kernel mistakes for another";
	return NULL;
}

/* The rules are those of arch/x86/kernel/uprobes.c, in the strictest kernel that is supported. */
const char *instruction_refusal(const uint8_t *code, size_t size)
{
	uint8_t bytes[2 * MAX_INSTRUCTION] = { 0 };
	const uint8_t *at = bytes;
	bool narrow = false;

	memcpy(bytes, code, size < MAX_INSTRUCTION ? size : MAX_INSTRUCTION);
	for (; IS_ONE_OF(*at, PREFIXES); at++) {
		if (*at == 0xf0)
			return "it has a lock prefix";
		if (IS_ONE_OF(*at, SEGMENT_PREFIXES))
			return "it has a segment or notrack prefix";
		narrow |= *at == 0x66;
	}
	if ((*at & 0xf0) == 0x40) /* REX */
		at++;
	if (IS_ONE_OF(*at, "\xc4\xc5\x62"))
		return vector_refusal(at);
	if (narrow && *at == 0x90)
		return "it is the two-byte nop 66 90, which many kernels refuse";
	if (narrow && (is_emulated_branch(*at) || is_long_conditional_jump(at)))
		return "it is a branch with a 66 prefix";
	if (*at == 0x8e && (at[1] >> 3 & 7) == 2)
		return "it is a move to ss";
	/* The kernel takes this one, but the step's trap comes an instruction late. */
	if (at[0] == 0x0f && at[1] == 0x05)
		return "it is a system call, which cannot be stepped safely";
	return opcode_refusal(*at);
}

struct decoder {
	csh handle;
	cs_insn *instruction; /* its address is its offset in the code */
	const uint8_t *code;
	size_t left;
	uint64_t offset; /* of the next instruction */
};

static void decoder_open(struct decoder *decoder, const uint8_t *code, size_t size)
{
	*decoder = (struct decoder){ .code = code, .left = size };
	if (cs_open(CS_ARCH_X86, CS_MODE_64, &decoder->handle) == CS_ERR_OK)
		decoder->instruction = cs_malloc(decoder->handle);
}

static bool decoder_next(struct decoder *decoder)
{
	return decoder->instruction &&
	       cs_disasm_iter(decoder->handle, &decoder->code, &decoder->left, &decoder->offset,
			      decoder->instruction);
}

static void decoder_close(struct decoder *decoder)
{
	if (decoder->instruction)
		cs_free(decoder->instruction, 1);
	cs_close(&decoder->handle);
}

#define __decoder __attribute__((cleanup(decoder_close)))

int instruction_check_boundary(const uint8_t *code, size_t size, size_t offset)
{
	struct decoder decoder __decoder;
	size_t start = 0;

	decoder_open(&decoder, code, size);
	while (decoder.offset < offset) {
		start = decoder.offset;
		if (!decoder_next(&decoder))
			return fail(
				"the instruction at +%zu cannot be decoded, so the boundaries after it are unknown",
				start);
	}
	if (decoder.offset != offset)
		return fail("it is inside an instruction; the nearest ones start at +%zu and +%zu",
			    start, (size_t)decoder.offset);
	return 0;
}

/* Whether the bytes before @end read as a jump to @offset. */
static bool jump_ending_at(const uint8_t *code, size_t end, size_t offset)
{
	int64_t wanted = (int64_t)(offset - end);
	int32_t distance;

	if (code[end - 1] == (uint8_t)wanted && wanted == (int8_t)wanted &&
	    (is_short_jump(code[end - 2]) || (code[end - 2] & 0xfc) == 0xe0 /* loop, jrcxz */))
		return true;
	if (end < 5)
		return false;
	memcpy(&distance, code + end - sizeof(distance), sizeof(distance));
	return distance == wanted &&
	       (code[end - 5] == 0xe9 || (end > 5 && is_long_conditional_jump(code + end - 6)));
}

/* Decoding one instruction takes thousands, so it only confirms what the bytes hint. */
enum jump instruction_find_jump(const uint8_t *code, size_t size, size_t offset)
{
	struct decoder decoder __decoder = { 0 };

	for (size_t end = 2; end <= size; end++) {
		const char *name;

		if (!jump_ending_at(code, end, offset))
			continue;
		if (!decoder.code)
			decoder_open(&decoder, code, size);
		while (decoder.offset < end)
			if (!decoder_next(&decoder))
				return JUMP_POSSIBLE;
		name = decoder.instruction->mnemonic;
		if (decoder.offset == end && (strchr(name, 'j') || strstr(name, "loop")))
			return JUMP_FOUND;
	}
	return JUMP_NONE;
}

static int64_t read_int32_before(const uint8_t *end)
{
	int32_t value;

	memcpy(&value, end - sizeof(value), sizeof(value));
	return value;
}

/* Five matching bytes are evidence enough, so this and the next function do not decode. */
bool instruction_has_branch(const uint8_t *code, size_t size, size_t offset)
{
	for (size_t end = 5; end <= size; end++)
		if (code[end - 5] == 0xe8 && end + read_int32_before(code + end) == offset)
			return true;
	return instruction_find_jump(code, size, offset) == JUMP_FOUND;
}

bool instruction_loads_address(const uint8_t *code, size_t size, uint64_t start, uint64_t address)
{
	for (size_t end = 5; end <= size; end++) {
		uint64_t operand = read_int32_before(code + end);
		uint8_t previous = code[end - 5];
		bool is_mov_immediate = (previous & 0xf8) == 0xb8;
		bool is_lea_from_rip = end > 5 && code[end - 6] == 0x8d && (previous & 0xc7) == 5;

		if ((is_mov_immediate && operand == address) ||
		    (is_lea_from_rip && start + end + operand == address))
			return true;
	}
	return false;
}
