/* SPDX-License-Identifier: GPL-2.0 */
/* Whether a symbol's code starts with a return address on top of the stack. */
#ifndef ORACTL_TARGET_FRAME_H
#define ORACTL_TARGET_FRAME_H

#include "target/symbol.h"

/*
 * Fails if @function is not entered by a call. A return probe there always corrupts the stack, so
 * unlike the checks of hazard.h this one cannot be overridden.
 */
int frame_check_return_address(struct binary *binary, const struct symbol *function);

#endif
