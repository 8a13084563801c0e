/* SPDX-License-Identifier: GPL-2.0 */
/* A file's call frame information, reduced to the module's rules: see oratrace/stacks.h. */
#ifndef ORACTL_SYMBOLS_RULES_H
#define ORACTL_SYMBOLS_RULES_H

#include <stddef.h>

#include "oratrace/stacks.h"
#include "target/binary.h"

typedef void rules_visitor(void *context, uint64_t label, const struct ot_rule *rules,
			   size_t count);

/* Visits each page of code that needs rules. A large file that keeps frame pointers has none. */
void rules_for_each_page(const struct binary *binary, rules_visitor *visit, void *context);

#endif
