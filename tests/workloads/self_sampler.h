/* SPDX-License-Identifier: GPL-2.0 */
/* What self_sampler writes to its standard output. */
#ifndef TESTS_SELF_SAMPLER_H
#define TESTS_SELF_SAMPLER_H

#include <stdint.h>

#define SELF_SAMPLES 200
#define SELF_STACK_BYTES 32768
#define SELF_FRAMES 128

struct self_sample {
	uint64_t registers[17]; /* by DWARF number */
	uint64_t stack_size;
	uint64_t nr_frames;
	void *frames[SELF_FRAMES]; /* from backtrace(), which starts in the signal handler */
	char stack[SELF_STACK_BYTES];
};

#endif
