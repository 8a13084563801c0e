/* SPDX-License-Identifier: GPL-2.0 */
/* What the two block sources share. */
#ifndef OT_SOURCES_DISK_H
#define OT_SOURCES_DISK_H

#include "compat/block.h"
#include "hit.h"

#define OT_IO_DETAILS                                                     \
	(OT_USES_FIELD(OT_FIELD_BYTES) | OT_USES_FIELD(OT_FIELD_OFFSET) | \
	 OT_USES_FIELD(OT_FIELD_QUEUED) | OT_USES_FIELD(OT_FIELD_RESULT))
#define OT_OFFERS_IO (OT_USES_FIELD(OT_FIELD_DEVICE) | OT_USES_FIELD(OT_FIELD_OP) | OT_IO_DETAILS)
#define OT_OFFERS_IO_BEGUN (OT_OFFERS_IO & ~OT_USES_FIELD(OT_FIELD_RESULT))

/* An I/O under way, by the address of its request or bio. Completion changes these in the I/O. */
struct ot_io {
	struct ot_slot slot;
	u64 device, op, bytes, offset, queued;
	struct ot_frame frame;
};

/* With @extra_size bytes after the frame's variables. */
static __always_inline struct ot_io *ot_io_claim_extended(struct ot_cpu *cpu,
							  const struct ot_site *site,
							  enum ot_slots_kind kind, const void *key,
							  size_t extra_size)
{
	struct ot_probe *probe = site->probe;
	struct ot_io *io =
		ot_slot_claim(probe->slots[kind], &cpu->machine.heap, (u64)key,
			      sizeof(*io) + probe->spec.frame_vars * sizeof(u64) + extra_size);

	if (unlikely(!io))
		ot_lose(cpu, cpu->machine.heap.failure);
	return io;
}

static __always_inline struct ot_io *ot_io_claim(struct ot_cpu *cpu, const struct ot_site *site,
						 enum ot_slots_kind kind, const void *key)
{
	return ot_io_claim_extended(cpu, site, kind, key, 0);
}

/* Rarer operations count as /proc/diskstats counts them. */
static __always_inline u64 ot_io_op(unsigned int op)
{
	BUILD_BUG_ON(OT_IO_READ != (__force int)REQ_OP_READ ||
		     OT_IO_WRITE != (__force int)REQ_OP_WRITE ||
		     OT_IO_FLUSH != (__force int)REQ_OP_FLUSH ||
		     OT_IO_DISCARD != (__force int)REQ_OP_DISCARD);
	return likely(op < OT_IO_OPS) ? op : op & 1;
}

void ot_disk_store_name(struct ot_cpu *cpu, const char *name, u64 id);

/* The name is padded with NULs to DISK_NAME_LEN. */
static __always_inline u64 ot_device_id(struct ot_cpu *cpu, const char *name)
{
	u64 id = ot_disk_name_id((const u64 *)name);

	if (unlikely(id != cpu->disk))
		ot_disk_store_name(cpu, name, id);
	return id;
}

/* From its name, not its number: a disk that is added later can get the number of another. */
static __always_inline u64 ot_disk_id(struct ot_cpu *cpu, const struct gendisk *disk)
{
	BUILD_BUG_ON(sizeof(disk->disk_name) != OT_DISK_NAME_WORDS * sizeof(u64));
	return ot_device_id(cpu, disk->disk_name);
}

void ot_io_note_bio(struct ot_cpu *cpu, struct ot_io *io, struct bio *bio);
void ot_io_offer(struct ot_cpu *cpu, const struct ot_io *io);

/* A probe can have one site of each I/O source, since they keep their I/Os in its slots. */
int ot_disk_prepare(struct ot_site *site, struct ot_site_spec *spec, enum ot_slots_kind kind);

#endif
