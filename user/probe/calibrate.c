// SPDX-License-Identifier: GPL-2.0
#include "probe/calibrate.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "target/hazard.h"
#include "target/process.h"
#include "util/alloc.h"
#include "util/units.h"

#define BATCHES 8
#define CALLS_PER_BATCH 32
#define MAX_SUBJECTS 3

/*
 * The share of an entry trap and a return trap that lies between the two readings of the clock.
 * It is the least latency of a nearly empty function over the sum of the two figures, counted in
 * instructions under QEMU's -icount on kernel 6.12: 1,033 of 2,166 for a uprobe, and for a kprobe
 * 344 of 664, with the work of getppid() in the 344.
 */
#define INSIDE_PERCENT 48

/* In assembler, since the first instruction decides what a probe costs. */
void calibration_emulated(void);
void calibration_nop(void);
void calibration_stepped(void);
void calibration_returning(void);

__asm__(".pushsection .text\n"
	"calibration_emulated: push %rbp; pop %rbp; ret\n"
	"calibration_nop: .byte 0x66, 0x90; ret\n"
	"calibration_stepped: mov %rdi, %rax; ret\n"
	"calibration_returning: push %rbp; pop %rbp; ret\n"
	".popsection");

static void call_getppid(void)
{
	syscall(SYS_getppid);
}

static void call_getegid(void)
{
	syscall(SYS_getegid);
}

/* A subject with a return probe differs from the first of its series in that alone. */
static const struct series {
	enum ot_source_kind source;
	size_t count;
	struct subject {
		enum ot_trap trap;
		void (*call)(void);
		const char *name;
		bool returns;
	} subjects[MAX_SUBJECTS];
} all_series[] = {
	{ OT_SOURCE_UPROBE,
	  3,
	  { { OT_TRAP_UPROBE, calibration_emulated, "emulated", false },
	    { OT_TRAP_UPROBE_STEPPED, calibration_stepped, "stepped", false },
	    { OT_TRAP_URETPROBE, calibration_returning, "returning", true } } },
	{ OT_SOURCE_KPROBE,
	  2,
	  { { OT_TRAP_KPROBE, call_getppid, "__x64_sys_getppid", false },
	    { OT_TRAP_KRETPROBE, call_getegid, "__x64_sys_getegid", true } } },
};

/* It doubles as the test of whether this kernel takes a breakpoint on such a nop at all. */
static const struct series nop_series = {
	OT_SOURCE_UPROBE, 1, { { OT_TRAP_UPROBE_NOP, calibration_nop, "nop", false } }
};

/* Interruptions only add time, so the quickest batch is the truest. */
static int64_t time_call(void (*call)(void))
{
	int64_t least = INT64_MAX;

	for (int batch = 0; batch < BATCHES; batch++) {
		int64_t start = (int64_t)clock_ns(CLOCK_MONOTONIC), took;

		for (int i = 0; i < CALLS_PER_BATCH; i++)
			call();
		took = (int64_t)clock_ns(CLOCK_MONOTONIC) - start;
		least = MIN(least, took);
	}
	return least / CALLS_PER_BATCH;
}

static int locate(const struct subject *subject, struct binary *self, struct ot_site_spec *spec)
{
	uint64_t bias, offset;

	if (process_load_bias(getpid(), self, &bias) ||
	    binary_code_offset(self, (uintptr_t)subject->call - bias, &offset))
		return -1;
	spec->fd = self->fd;
	spec->offset = offset;
	spec->flags = subject->trap == OT_TRAP_UPROBE_STEPPED ? OT_SITE_STEPPED : 0;
	return 0;
}

static int plan_series(const struct series *series, struct binary *self, struct plan *plan)
{
	const pid_t pid = getpid();

	plan->spec.flags = OT_PROBE_UNGOVERNED;
	plan->spec.pid = pid;
	snprintf(plan->spec.name, sizeof(plan->spec.name), "calibration.%d", pid);
	for (size_t i = 0; i < series->count; i++) {
		const struct subject *subject = &series->subjects[i];
		struct plan_site *site = array_push(plan->sites, plan->site_count);

		site->spec.source = series->source;
		snprintf(site->spec.name, sizeof(site->spec.name), "%s", subject->name);
		program_ensure(&site->programs[subject->returns ? OT_PHASE_EXIT : OT_PHASE_ENTRY]);
		if (series->source == OT_SOURCE_KPROBE)
			site->spec.max_active = subject->returns ? CALLS_PER_BATCH : 0;
		else if (locate(subject, self, &site->spec))
			return -1;
	}
	return series->source == OT_SOURCE_UPROBE ? hazard_check_processes(&pid, 1) : 0;
}

static int measure(const struct series *series, struct plan *plan, struct client *client)
{
	int64_t added[MAX_SUBJECTS] = { 0 };
	struct ot_probe_info info;

	for (size_t i = 0; i < series->count; i++)
		added[i] = -time_call(series->subjects[i].call);
	if (plan_install(plan, client))
		return -1;
	for (size_t i = 0; i < series->count; i++)
		added[i] += time_call(series->subjects[i].call);
	if (client_probe_info(client, plan->spec.id, &info) | client_delete(client, plan->spec.id))
		return -1;
	if (info.status.hits < series->count * BATCHES * CALLS_PER_BATCH)
		return fail("the trial probe did not fire");
	for (size_t i = 0; i < series->count; i++) {
		const struct subject *subject = &series->subjects[i];
		int64_t ns = added[i] - (subject->returns ? added[0] : 0);

		if (client_calibrate(client, subject->trap, MAX(ns, 1)))
			return -1;
	}
	return client_refresh(client);
}

static int calibrate(const struct series *series, struct client *client)
{
	struct binary *self = binary_open("/proc/self/exe", 0);
	struct plan plan = { 0 };
	int result;

	if (!self)
		return -1;
	result = plan_series(series, self, &plan) ?: measure(series, &plan, client);
	plan_free(&plan);
	binary_close(self);
	return result;
}

static bool is_calibrated(const struct ot_module_info *module, enum ot_trap trap)
{
	return module->calibrated & 1U << trap;
}

static bool has_source(const struct plan *plan, enum ot_source_kind source)
{
	array_for_each(site, plan->sites, plan->site_count)
		if (site->spec.source == source)
			return true;
	return false;
}

static void move_to_nop(struct plan_site *site)
{
	struct ot_site_spec *spec = &site->spec;
	char *plus = strrchr(spec->name, '+');

	spec->offset -= site->place.nop_before;
	spec->flags = (spec->flags & ~OT_SITE_STEPPED) | OT_SITE_NOP;
	snprintf(plus, spec->name + sizeof(spec->name) - plus, "+%" PRIu64,
		 site->place.function_offset - site->place.nop_before);
}

static void prefer_nops(struct plan *plan, struct client *client)
{
	array_for_each(site, plan->sites, plan->site_count) {
		if (!site->place.nop_before)
			continue;
		if (!is_calibrated(&client->module, OT_TRAP_UPROBE_NOP) &&
		    calibrate(&nop_series, client))
			return;
		move_to_nop(site);
	}
}

void calibrate_for(struct plan *plan, struct client *client)
{
	for (size_t i = 0; i < ARRAY_SIZE(all_series); i++) {
		const struct series *series = &all_series[i];

		if (has_source(plan, series->source) &&
		    !is_calibrated(&client->module, series->subjects[series->count - 1].trap) &&
		    calibrate(series, client))
			notice("cannot measure what a trap costs here, so the governor works with an estimate: %s",
			       error_text());
	}
	prefer_nops(plan, client);
}

/* From one probe to another, the end of one trap and the start of the next make a whole one. */
static uint64_t own_ns_of(const struct plan_site *site, const struct ot_module_info *module)
{
	bool in_kernel = site->spec.source == OT_SOURCE_KPROBE;
	enum ot_trap at_return = in_kernel ? OT_TRAP_KRETPROBE : OT_TRAP_URETPROBE;
	const __u32 *ns = module->trap_ns;
	uint64_t own = ns[in_kernel ? OT_TRAP_KPROBE : OT_TRAP_UPROBE];

	if ((!in_kernel && site->spec.source != OT_SOURCE_UPROBE) ||
	    !is_calibrated(module, at_return))
		return 0;
	if (site->programs[OT_PHASE_EXIT].count)
		own = (own + ns[at_return]) * INSIDE_PERCENT / 100;
	/* The step's own trap comes wholly after the clock was read. */
	if (site->spec.flags & OT_SITE_STEPPED && ns[OT_TRAP_UPROBE_STEPPED] > ns[OT_TRAP_UPROBE])
		own += ns[OT_TRAP_UPROBE_STEPPED] - ns[OT_TRAP_UPROBE];
	return own;
}

uint32_t calibrated_own_ns(const struct plan *plan, const struct ot_module_info *module)
{
	uint64_t sum = 0;

	array_for_each(site, plan->sites, plan->site_count)
		sum += own_ns_of(site, module);
	return sum / MAX(plan->site_count, 1);
}
