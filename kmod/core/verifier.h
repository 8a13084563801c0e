/* SPDX-License-Identifier: GPL-2.0 */
/* Checks all that user space describes, and turns instructions into steps that run unchecked. */
#ifndef OT_CORE_VERIFIER_H
#define OT_CORE_VERIFIER_H

#include "core/run.h"

/* What a source offers in one phase, and what a program turned out to use. */
#define OT_USES_FIELD(field) (1U << (field))
#define OT_USES_REGS (1U << 16)
#define OT_USES_THREAD (1U << 17)
#define OT_USES_FRAME (1U << 18)
#define OT_USES_TEXT (1U << 19)
#define OT_USES_RING (1U << 20)
#define OT_USES_STACK (1U << 21)
#define OT_USES_OUTBOX (1U << 22)

bool ot_string_valid(const char *string, size_t size);

/* NULL, or what is wrong. */
const char *ot_verify_spec(const struct ot_probe_spec *spec);

/*
 * Fills steps[count] and adds to *used; or gives false, and the cause in error[OT_MESSAGE_SIZE].
 * The store's spec must have passed.
 */
bool ot_verify_program(const struct ot_insn *insns, unsigned int count, struct ot_store *store,
		       u32 offered, struct ot_step *steps, u32 *used, char *error);

#endif
