/* SPDX-License-Identifier: GPL-2.0 */
/* oractl waits --explain. */
#ifndef ORACTL_COMMANDS_EXPLAIN_H
#define ORACTL_COMMANDS_EXPLAIN_H

#include "commands/live.h"
#include "probe/request.h"

/* Of @live it takes the timing and the options. */
int explain_waits(const struct request *request, const struct live *live);

#endif
