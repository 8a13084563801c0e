// SPDX-License-Identifier: GPL-2.0
/*
 * The reader can write all that it maps. So the write position is kept here, and a tail that makes
 * no sense only makes the ring look full.
 */
#include "ring.h"

#include <linux/kref.h>
#include <linux/log2.h>
#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "clock.h"
#include "core/platform.h"
#include "memory.h"
#include "probe.h"
#include "task.h"

struct ot_ring {
	struct kref references;
	u32 size;
	u64 memory;
	char *area;
	u64 __percpu *head;
};

static void release(struct kref *references)
{
	struct ot_ring *ring = container_of(references, struct ot_ring, references);

	/* Unloading can leave a mapping behind, which has its own references to the pages. */
	vfree(ring->area);
	free_percpu(ring->head);
	ot_memory_refund(ring->memory);
	kfree(ring);
}

struct ot_ring *ot_ring_get(struct ot_ring *ring)
{
	if (ring)
		kref_get(&ring->references);
	return ring;
}

void ot_ring_put(struct ot_ring *ring)
{
	if (ring)
		kref_put(&ring->references, release);
}

struct ot_ring *ot_ring_create(u32 size)
{
	u64 total = (u64)nr_cpu_ids * (OT_RING_HEADER_SIZE + (u64)size);
	struct ot_ring *ring;

	if (size < OT_RING_MIN_SIZE || size > OT_RING_MAX_SIZE || !is_power_of_2(size))
		return ERR_PTR(-EINVAL);
	ring = kzalloc(sizeof(*ring), GFP_KERNEL);
	if (!ring)
		return ERR_PTR(-ENOMEM);
	kref_init(&ring->references);
	ring->size = size;
	ring->head = alloc_percpu(u64);
	if (ring->head && ot_memory_charge(total, &ring->memory))
		ring->area = vmalloc_user(total);
	if (ring->area)
		return ring;
	ot_ring_put(ring);
	return ERR_PTR(-ENOMEM);
}

int ot_ring_map(struct ot_ring *ring, struct vm_area_struct *vma)
{
	if (vma->vm_pgoff || !(vma->vm_flags & VM_SHARED))
		return -EINVAL;
	return remap_vmalloc_range(vma, ring->area, 0);
}

u32 ot_ring_size(const struct ot_ring *ring)
{
	return ring->size;
}

static struct ot_ring_header *this_header(const struct ot_ring *ring)
{
	return (void *)ring->area + (size_t)smp_processor_id() * (OT_RING_HEADER_SIZE + ring->size);
}

struct ot_event *ot_ring_reserve(const struct ot_machine *machine, u32 size)
{
	struct pid_namespace *namespace = ot_probe_of(machine)->pid_namespace;
	struct ot_ring *ring = machine->store->ring;
	struct ot_ring_header *header = this_header(ring);
	void *data = (void *)header + OT_RING_HEADER_SIZE;
	u64 *head = this_cpu_ptr(ring->head);
	u32 at = *head & (ring->size - 1);
	u32 skipped = ring->size - at < size ? ring->size - at : 0;
	/* The reader has finished with all that lies before its tail. */
	u64 unread = *head - smp_load_acquire(&header->tail);
	struct ot_event *event = data + at;

	if (unread > ring->size - skipped - size)
		return NULL;
	if (skipped) {
		event->size = OT_EVENT_WRAP;
		event = data;
	}
	*head += skipped + size;
	event->size = size;
	event->pid = ot_get_pid(ot_task(), namespace);
	event->tid = ot_get_tid(ot_task(), namespace);
	event->time = ot_now();
	return event;
}

void ot_ring_commit(struct ot_ring *ring)
{
	/* The event's bytes before the head that covers them. */
	smp_store_release(&this_header(ring)->head, *this_cpu_ptr(ring->head));
}
