/* SPDX-License-Identifier: GPL-2.0 */
#ifndef ORACTL_UTIL_EMBED_H
#define ORACTL_UTIL_EMBED_H

/* Defines a string with the text of a file, whose path starts in user/. */
#define EMBED_TEXT(symbol, path)                                                                  \
	__asm__(".pushsection .rodata\n" #symbol ": .incbin \"" path "\"\n.byte 0\n.popsection"); \
	extern const char symbol[] __attribute__((visibility("hidden")))

#endif
