/* SPDX-License-Identifier: GPL-2.0 */
/* A site is one place where a probe fires, with its programs. A source is a kind of place. */
#ifndef OT_SITE_H
#define OT_SITE_H

#include "core/verifier.h"
#include "probe.h"

struct ot_file;

/* The first member of each source's own struct. */
struct ot_site {
	struct ot_probe *probe;
	const struct ot_step *program[OT_PHASES];
	u32 uses; /* OT_USES_*, of all its programs */
	bool needs_thread;
	bool has_entry_work; /* more than noting the time */
	u8 trap[OT_PHASES]; /* enum ot_trap */
	bool standby, armed;
	bool leaving; /* it is to be disarmed in this batch */
	u64 offset;
	u64 memory; /* becomes the probe's if the site is accepted */
	struct ot_file *file;
	struct list_head link;
	char name[OT_NAME_SIZE];
};

/* The members of struct ot_site_spec that a source reads; the others must be zero. */
#define OT_TAKES_FILE 0x1
#define OT_TAKES_OFFSET 0x2
#define OT_TAKES_MAX_ACTIVE 0x4

/* In .offers, for a phase that can have a program. */
#define OT_OFFERS_PROGRAM \
	(OT_USES_TEXT | OT_USES_RING | OT_USES_FRAME | OT_USES_STACK | OT_USES_OUTBOX)
#define OT_OFFERS_TASK (OT_OFFERS_PROGRAM | OT_USES_THREAD)
#define OT_OFFERS_REGS (OT_OFFERS_TASK | OT_USES_REGS)
#define OT_OFFERS_LATENCY OT_USES_FIELD(OT_FIELD_LATENCY)

/* All of these run under the probe's lock. */
struct ot_source {
	const char *name;
	size_t site_size;
	u32 takes;
	u32 offers[OT_PHASES];
	bool in_task; /* its handlers run as OT_IN_TASK */
	/* May write spec->error. Gives 1 if the probe has this very site already. */
	int (*prepare)(struct ot_site *site, struct ot_site_spec *spec);
	int (*arm)(struct ot_site *site);
	/* Takes out those that are leaving, and returns when none of their handlers is running. */
	void (*disarm)(struct list_head *sites);
	/* Optional. Before a pause, counts the covered part of intervals that are still open. */
	void (*flush)(struct ot_site *site);
	u64 (*missed)(const struct ot_site *site); /* optional */
};

extern const struct ot_source *const ot_sources[OT_SOURCES];
extern const struct ot_source ot_uprobe_source, ot_kprobe_source, ot_syscall_source,
	ot_tracepoint_source, ot_request_source, ot_bio_source, ot_aio_source, ot_uring_source,
	ot_timer_source, ot_offcpu_source;

static inline bool ot_site_paired(const struct ot_site *site)
{
	return site->program[OT_PHASE_EXIT];
}

__printf(3, 4) int ot_site_refuse(struct ot_site_spec *spec, int error, const char *format, ...);

/* These take the probe's lock. */
int ot_site_add(struct ot_probe *probe, const void *owner, struct ot_site_spec *spec);
int ot_site_describe(struct ot_probe *probe, struct ot_site_info *info);

/* These need it held. */
int ot_sites_arm(struct ot_probe *probe);
void ot_sites_disarm(struct ot_probe *probe, const struct ot_file *only);
void ot_sites_flush(struct ot_probe *probe);
u64 ot_sites_missed(struct ot_probe *probe);
void ot_sites_free(struct ot_probe *probe);

#endif
