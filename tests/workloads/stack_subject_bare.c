// SPDX-License-Identifier: GPL-2.0
// build: -fomit-frame-pointer -fno-optimize-sibling-calls -pthread
/* The same program without frame pointers. */
#include "stack_subject.c" // NOLINT(bugprone-suspicious-include)
