/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A command gets its own arguments, with "oractl NAME" as argv[0]. It returns 0, fail(...) or
 * fail_usage(...), and main() prints the cause. argp_error() exits as for bad usage.
 */
#ifndef ORACTL_COMMANDS_COMMAND_H
#define ORACTL_COMMANDS_COMMAND_H

#include "util/error.h"

#define EXIT_USAGE 2
#define fail_usage(...) (error_record(__VA_ARGS__), -EXIT_USAGE)

#define NO_PROBES "there are no probes; add one, for example with: oractl add-probe waits"

int command_add_probe(int argc, char **argv);
int command_blocks(int argc, char **argv);
int command_del_probe(int argc, char **argv);
int command_doctor(int argc, char **argv);
int command_history(int argc, char **argv);
int command_export(int argc, char **argv);
int command_layout(int argc, char **argv);
int command_lio(int argc, char **argv);
int command_io(int argc, char **argv);
int command_list(int argc, char **argv);
int command_list_probes(int argc, char **argv);
int command_monitor(int argc, char **argv);
int command_offcpu(int argc, char **argv);
int command_profile(int argc, char **argv);
int command_record(int argc, char **argv);
int command_report(int argc, char **argv);
int command_reset(int argc, char **argv);
int command_restore(int argc, char **argv);
int command_resume(int argc, char **argv);
int command_threads(int argc, char **argv);
int command_top(int argc, char **argv);
int command_trace(int argc, char **argv);
int command_waits(int argc, char **argv);

#endif
