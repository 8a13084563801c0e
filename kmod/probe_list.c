// SPDX-License-Identifier: GPL-2.0
/* The probes that exist. While there are none, the module has no hook and no timer. */
#include <linux/rculist.h>

#include "probe.h"

LIST_HEAD(ot_probes);
static DEFINE_MUTEX(list_lock);
static unsigned int nr_probes;
static u32 last_id;

static int admit(const struct ot_probe *probe)
{
	const struct ot_probe *other;

	if (nr_probes == OT_MAX_PROBES || last_id == U32_MAX - 1)
		return -ENOSPC;
	list_for_each_entry(other, &ot_probes, link)
		if (!strcmp(other->spec.name, probe->spec.name))
			return -EEXIST;
	return nr_probes ? 0 : ot_threads_watch();
}

/* The list takes a reference of its own. */
int ot_probe_publish(struct ot_probe *probe)
{
	int error;

	mutex_lock(&list_lock);
	error = admit(probe);
	if (!error) {
		probe->spec.id = ++last_id;
		kref_get(&probe->references);
		list_add_tail_rcu(&probe->link, &ot_probes);
		nr_probes++;
		ot_governor_start();
	}
	mutex_unlock(&list_lock);
	return error;
}

/*
 * The caller holds a reference. The probe stays listed until its sites are gone, so the hooks
 * that watch threads outlast its handlers. Those hooks walk the list with interrupts off, so once
 * every CPU has been interrupted none of them can see it.
 */
int ot_probe_delete(struct ot_probe *probe)
{
	struct ot_probe *other;
	bool listed = false;

	ot_probe_shut_down(probe);
	mutex_lock(&list_lock);
	list_for_each_entry(other, &ot_probes, link)
		listed |= other == probe;
	if (listed) {
		list_del_rcu(&probe->link);
		if (!--nr_probes)
			ot_threads_unwatch();
	}
	mutex_unlock(&list_lock);
	if (!listed)
		return -ENOENT;
	ot_notice_removed(probe);
	ot_handlers_wait();
	ot_probe_put(probe);
	return 0;
}

struct ot_probe *ot_probe_get_next(u32 least_id)
{
	struct ot_probe *probe, *found = NULL;

	mutex_lock(&list_lock);
	list_for_each_entry(probe, &ot_probes, link) {
		if (probe->spec.id >= least_id) {
			kref_get(&probe->references);
			found = probe;
			break;
		}
	}
	mutex_unlock(&list_lock);
	return found;
}

struct ot_probe *ot_probe_get(u32 id)
{
	struct ot_probe *probe = ot_probe_get_next(id);

	if (!probe || probe->spec.id == id)
		return probe;
	ot_probe_put(probe);
	return NULL;
}

struct ot_probe *ot_probe_advance(struct ot_probe *probe)
{
	u32 id = probe->spec.id;

	ot_probe_put(probe);
	return ot_probe_get_next(id + 1);
}
