/* SPDX-License-Identifier: GPL-2.0 */
#ifndef ORACTL_COMMANDS_ADD_PROBE_H
#define ORACTL_COMMANDS_ADD_PROBE_H

#include "probe/request.h"

/* Parses add-probe's arguments, apart from --help. On bad usage it says why and exits. */
void add_probe_parse(int argc, char **argv, struct request *request);

#endif
