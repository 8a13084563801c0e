/* SPDX-License-Identifier: GPL-2.0 */
/* The launcher is a test tool: on any failure it says why and exits. */
#ifndef STANDIN_LAUNCHER_H
#define STANDIN_LAUNCHER_H

#include "../sga.h"

/* options.c: the NAME=VALUE words of the command line */
void set_options(char **words);
const char *text_option(const char *name, const char *fallback);
long number_option(const char *name, long fallback, long min, long max);
void refuse_other_options(void);
int choose(const char *what, const char *word, const char *const *names, size_t count);

/* database.c */
void create_files(const char *directory, const char *device);
void create_statements(void);

/* process.c */
extern char sga_path[PATH_MAX], alert_log[PATH_MAX];
bool is_alive(const struct process *process);
void start_process(u32 slot, const char *name, bool local, struct process *parent);
void require_idle(const struct process *process);
void post_job(struct process *process, const struct job *job);
void await_start(struct process *process);
void await_idle(struct process *process);
void end_processes(u32 first, u32 end);

/* spool.c */
void print_spool(const char *style);

/* truth.c */
void zero_truth(void);
void print_processes(u32 first);
void print_truth(bool with_log);
void print_breakdown(const char *call, const char *fields);

#endif
