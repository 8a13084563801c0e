// SPDX-License-Identifier: GPL-2.0
// build: -shared -fPIC -fno-optimize-sibling-calls
/* A library for "stack_shapes swap". */
#ifndef PLUGIN_FUNCTION
#define PLUGIN_FUNCTION run_alpha
#endif

void PLUGIN_FUNCTION(void (*callback)(void));

void PLUGIN_FUNCTION(void (*callback)(void))
{
	callback();
}
