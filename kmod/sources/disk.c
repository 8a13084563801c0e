// SPDX-License-Identifier: GPL-2.0
#include "sources/disk.h"

/* Without memory the name stays unknown, and the next I/O tries again. */
void ot_disk_store_name(struct ot_cpu *cpu, const char *name, u64 id)
{
	struct ot_trie *texts = &cpu->machine.store->texts;

	if (ot_text_find(texts, id) ||
	    ot_text_put(texts, &cpu->machine.heap, id, name, strnlen(name, DISK_NAME_LEN), 0))
		cpu->disk = id;
}

void ot_io_note_bio(struct ot_cpu *cpu, struct ot_io *io, struct bio *bio)
{
	io->device = ot_disk_id(cpu, ot_bio_disk(bio));
	io->op = ot_io_op((__force u32)bio_op(bio));
	io->bytes = bio->bi_iter.bi_size;
	io->offset = bio->bi_iter.bi_sector << SECTOR_SHIFT;
	io->queued = 0;
}

void ot_io_offer(struct ot_cpu *cpu, const struct ot_io *io)
{
	u64 *field = cpu->machine.field;

	field[OT_FIELD_DEVICE] = io->device;
	field[OT_FIELD_OP] = io->op;
	field[OT_FIELD_BYTES] = io->bytes;
	field[OT_FIELD_OFFSET] = io->offset;
	field[OT_FIELD_QUEUED] = io->queued;
}

int ot_disk_prepare(struct ot_site *site, struct ot_site_spec *spec, enum ot_slots_kind kind)
{
	if (!list_empty(&site->probe->sites[spec->source]))
		return ot_site_refuse(spec, -EINVAL, "the probe has this source already");
	if (!ot_site_paired(site))
		return ot_site_refuse(spec, -EINVAL, "I/O needs an exit program");
	return ot_probe_need_slots(site->probe, kind);
}
