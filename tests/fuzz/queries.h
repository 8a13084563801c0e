/* SPDX-License-Identifier: GPL-2.0 */
#ifndef TESTS_FUZZ_QUERIES_H
#define TESTS_FUZZ_QUERIES_H

#include "fuzz.h"

#include "compile_harness.h"

/* Gives whether it compiled. If so, the verifier must accept it, and it runs. */
static inline bool try_query(const struct query *query, const struct scope *scope,
			     enum pairing pairing)
{
	struct rig rig;

	if (!rig_load(&rig, query, scope, pairing))
		return false;
	for (int word = 0; word < OT_REGS; word++)
		rig.regs[word] = word % 2 ? FAKE_ADDRESS + word : word % 3;
	if (rig_run(&rig, OT_PHASE_ORIGIN) && rig_run(&rig, OT_PHASE_ENTRY))
		rig_return(&rig, -1, 1000);
	rig_free(&rig);
	return true;
}

#endif
