/* SPDX-License-Identifier: GPL-2.0 */
/* Where a breakpoint goes. Every instruction that the kernel would refuse is refused here first. */
#ifndef ORACTL_TARGET_SITE_H
#define ORACTL_TARGET_SITE_H

#include "target/symbol.h"

struct site {
	uint64_t address;
	uint64_t file_offset;
	uint64_t semaphore_offset; /* in the file; 0 for none */
	uint64_t function_offset; /* the N of function+N that was used; 0 for USDT */
	uint8_t nop_before; /* the size of a nop that was skipped, since older kernels refuse it */
};

/* Fires once per call, with the return address on top of the stack: valid for return probes. */
int site_at_entry(const struct binary *binary, const struct symbol *function, struct site *site);

/* Exactly function+offset, which must start an instruction inside the function. */
int site_at_offset(const struct binary *binary, const struct symbol *function, uint64_t offset,
		   struct site *site);

/* An address that is known to start an instruction. */
int site_at_address(const struct binary *binary, uint64_t address, struct site *site);

#endif
