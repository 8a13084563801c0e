/* SPDX-License-Identifier: GPL-2.0 */
/* Private to probe/: the places that WHAT stands for, before they have programs. */
#ifndef ORACTL_PROBE_POINT_H
#define ORACTL_PROBE_POINT_H

#include "probe/catalog.h"
#include "probe/plan.h"
#include "target/names.h"
#include "target/usdt.h"

#define MAX_GLOB_FUNCTIONS 4096
#define MAX_GLOB_KERNEL_FUNCTIONS 2048

enum point_kind {
	POINT_FUNCTION,
	POINT_INSIDE, /* in the middle of a function */
	POINT_USDT,
	POINT_KERNEL,
	POINT_SYSCALL,
	POINT_TRACEPOINT,
	POINT_TIMER,
	POINT_OFF_CPU,
	POINT_IO,
};

struct sync_call {
	unsigned int number;
	enum ot_io_op op;
	bool is_vectored;
};

struct point {
	enum point_kind kind;
	struct plan_site site;
	char *name; /* the value of func */
	struct symbol function;
	unsigned int clone_flags; /* CLONE_* */
	struct operand operands[USDT_MAX_OPERANDS];
	size_t operand_count;
	const struct sync_call *call; /* for I/O that is a system call */
};

struct points {
	struct point *items;
	size_t count;
	bool is_glob;
};

/* The point stays where it is until the next one is added. */
struct point *points_add(struct points *points, enum point_kind kind, enum ot_source_kind source,
			 const char *name);
void points_free(struct points *points);
#define __points __attribute__((cleanup(points_free)))

/*
 * Of the points from index @first on, removes each .part clone whose function has another entry,
 * which would count the call again. Adds a caveat for every .part clone.
 */
void points_remove_parts(struct plan *plan, struct points *points, size_t first);

/* Each resolver gets the part of WHAT after its prefix, and appends at least one point or fails. */
typedef int resolver(struct plan *plan, const struct request *request, const char *pattern,
		     struct points *points);

resolver resolve_functions, resolve_usdt, resolve_kernel, resolve_syscalls, resolve_tracepoints,
	resolve_timer, resolve_off_cpu;

int find_functions(struct plan *plan, const struct target *target, const char *pattern,
		   struct points *points);

/* Resolves --until, and gives plan_points() the plan's defaults together with @extension. */
int plan_resolved(struct plan *plan, const struct request *request, const struct points *points,
		  const struct extension *extension);

/* For one of a glob: notes the recorded failure as the reason for leaving it out. */
void plan_skip(struct plan *plan);

/* Records a sentence for the report on what the counts lack or include. */
void plan_add_caveat(struct plan *plan, const char *format, ...) __printf_like(2, 3);

/* Fails with the reasons of plan_skip(). */
int plan_fail_all_skipped(const struct plan *plan, const char *pattern);

#define MAX_POINT_NAMES 40

/* The names that mean something at one point. It must not be moved. */
struct point_scope {
	struct scope scope;
	struct definition definitions[MAX_POINT_NAMES];
	struct named_value function;
	char operands[USDT_MAX_OPERANDS][128];
};

/* @apart: the point is the beginning of a span that another one ends. */
void point_scope_init(struct point_scope *names, const struct point *point, bool apart);
size_t point_argument_count(const struct point *point);
const char *point_argument_name(size_t index);

/* Compiles the request for each point, and adds the sites. @ends is empty without --until. */
int plan_points(struct plan *plan, const struct request *request, const struct points *points,
		const struct points *ends, const struct extension *extension);

/* Whether the sites can fire, and attaching them is safe and cheap enough. */
int plan_check(const struct plan *plan, const struct request *request);

#endif
