// SPDX-License-Identifier: GPL-2.0
// build: -fno-exceptions -fno-rtti -fno-builtin
/*
 * Functions whose calls enter several symbols. The clones are named by hand, so that they do not
 * depend on the optimizer. With an argument it prints "ready" and reads a line before it starts.
 * It ends by printing argc, which a return probe on _start would overwrite.
 */
#include <stdio.h>
#include <string.h>

#define OPAQUE __attribute__((noipa))
#define MARKER_LENGTH 777

static volatile long sink;

#define DEFINE_FUNCTION(name, symbol, body)               \
	extern "C" long name(long value) __asm__(symbol); \
	OPAQUE long name(long value)                      \
	{                                                 \
		sink = (body);                            \
		return value;                             \
	}

DEFINE_FUNCTION(scale, "scale", value * 2)
DEFINE_FUNCTION(scale_constant, "scale.constprop.0", value * 3)
DEFINE_FUNCTION(scale_scalar, "scale.isra.0.constprop.1", value * 4)
DEFINE_FUNCTION(split_rest, "split.part.0", value * 5)
DEFINE_FUNCTION(split, "split", value % 2 ? split_rest(value) : 0)
DEFINE_FUNCTION(select_first, "select_first", value + 1)

extern "C" decltype(&select_first) resolve_selected(void)
{
	return select_first;
}
extern "C" long selected(long value) __attribute__((ifunc("resolve_selected")));

/* The jump to "outlined" leaves a saved register, and no return address, on top of the stack. */
extern "C" void jump_out(void);
__asm__(".pushsection .text\n"
	".type jump_out,@function\n.type outlined,@function\n"
	"jump_out: .cfi_startproc; push %rbx; .cfi_def_cfa_offset 16; jmp outlined; .cfi_endproc\n"
	".size jump_out,.-jump_out\n"
	"outlined: .cfi_startproc; .cfi_def_cfa_offset 16; nop; pop %rbx; .cfi_def_cfa_offset 8\n"
	"ret; .cfi_endproc\n"
	".size outlined,.-outlined\n.popsection");

OPAQUE void parse_query(int value)
{
	sink = value;
}

namespace shop
{
struct Cart {
	OPAQUE void add(int value)
	{
		sink = value;
	}
	OPAQUE void add(const char *text)
	{
		sink = static_cast<unsigned char>(*text);
	}
	OPAQUE void operator+(int value)
	{
		sink = value + 1;
	}
	OPAQUE void operator*(int value)
	{
		sink = value + 2;
	}
	OPAQUE void operator*=(int value)
	{
		sink = value + 3;
	}
	OPAQUE virtual ~Cart()
	{
		sink = 4;
	}
	static void *operator new(size_t)
	{
		static void *storage[2];

		return storage;
	}
	static void operator delete(void *)
	{
		sink = 5;
	}
};
} // namespace shop

OPAQUE static void use_cart(shop::Cart *cart)
{
	cart->add(1);
	cart->add("x");
	*cart + 1;
	*cart * 1;
	*cart *= 1;
	delete cart;
}

int main(int argc, char **)
{
	static char source[MARKER_LENGTH], copy[MARKER_LENGTH];

	if (argc > 1) {
		puts("ready");
		fflush(stdout);
		getchar();
	}
	for (int i = 0; i < 10; i++) {
		scale(7);
		scale_constant(0);
		scale_scalar(0);
		split(i);
		selected(i);
		jump_out();
		parse_query(i);
		use_cart(new shop::Cart);
		sink = memcmp(memcpy(copy, source, MARKER_LENGTH), source, MARKER_LENGTH);
	}
	printf("argc %d\n", argc);
}
