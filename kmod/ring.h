/* SPDX-License-Identifier: GPL-2.0 */
/* One descriptor's event rings. Writing to them is declared in core/platform.h. */
#ifndef OT_RING_H
#define OT_RING_H

#include <linux/mm_types.h>

struct ot_ring;

struct ot_ring *ot_ring_create(u32 size);
u32 ot_ring_size(const struct ot_ring *ring);
int ot_ring_map(struct ot_ring *ring, struct vm_area_struct *vma);

/* Both take NULL. */
struct ot_ring *ot_ring_get(struct ot_ring *ring);
void ot_ring_put(struct ot_ring *ring);

#endif
