// SPDX-License-Identifier: GPL-2.0
// build: -shared -fPIC -fno-optimize-sibling-calls
/* The same library with another function name, so that it maps the same number of pages. */
#define PLUGIN_FUNCTION run_bravo
#include "stack_plugin.c" // NOLINT(bugprone-suspicious-include)
