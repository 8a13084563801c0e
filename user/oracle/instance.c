// SPDX-License-Identifier: GPL-2.0
#include "oracle/instance.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "oracle/owner.h"
#include "oracle/profile.h"
#include "target/process.h"
#include "target/symbol.h"
#include "util/alloc.h"

static const char *sid_in(const char *argv0, uint32_t *length)
{
	return ot_group_name(profiles.rules, profiles.rule_count, argv0, length);
}

static bool has_sid(const char *argv0)
{
	uint32_t length;

	return sid_in(argv0, &length);
}

bool binary_is_oracle(struct binary *binary)
{
	return symbol_defined(binary, "kskthewt") || symbol_defined(binary, "kcbgtcr");
}

static bool target_is_oracle(const struct target *target, const void *unused)
{
	(void)unused;
	return binary_is_oracle(target->binary);
}

uint64_t binary_get_group(const struct binary *binary)
{
	struct stat status = { 0 };

	fstat(binary->fd, &status);
	return ot_group_binary(status.st_ino, status.st_size);
}

struct instance_list {
	struct instance *items;
	size_t count;
};

/* Returns NULL if the process has exited. */
static struct instance *get_or_add_instance(struct instance_list *list, const struct target *target,
					    pid_t pid, const char *sid)
{
	char *name __free = NULL;
	struct instance *added;
	uid_t uid;

	if (process_user(pid, &uid))
		return NULL;
	array_for_each(instance, list->items, list->count)
		if (instance->target == target && instance->uid == uid &&
		    !strcmp(instance->sid, sid))
			return instance;
	name = oracle_format_instance(pid, sid);
	if (!name)
		return NULL;
	added = array_push(list->items, list->count);
	snprintf(added->sid, sizeof(added->sid), "%s", sid);
	added->uid = uid;
	added->id = ot_group_of_name(name, strlen(name)) | binary_get_group(target->binary) |
		    ot_group_user(uid);
	added->target = target;
	added->is_owners = runs_as_oracle_owner(pid);
	return added;
}

static const struct instance *find_owner_instance(const struct instance_list *list,
						  const struct target *target, const char *sid)
{
	array_for_each(instance, list->items, list->count)
		if (instance->is_owners && instance->target == target &&
		    !strcmp(instance->sid, sid))
			return instance;
	return NULL;
}

static void add_process(struct instance_list *list, const struct target *target, pid_t pid,
			const char *argv0)
{
	bool is_pmon = strstr(argv0, "_pmon_");
	uint32_t length;
	const char *start = sid_in(argv0, &length);
	char *sid __free = start ? xstrndup(start, length) : NULL;
	const struct instance *known = sid ? find_owner_instance(list, target, sid) : NULL;
	struct instance *instance;

	/* This saves reading the uid of each of thousands of servers. */
	if (!sid || (known && known->pid_count == INSTANCE_PIDS && !is_pmon))
		return;
	instance = get_or_add_instance(list, target, pid, sid);
	if (!instance)
		return;
	if (instance->pid_count < INSTANCE_PIDS)
		instance->pids[instance->pid_count++] = pid;
	if (is_pmon) {
		instance->pids[instance->pid_count - 1] = instance->pids[0];
		instance->pids[0] = pid;
	}
}

size_t instances_find(const struct target *targets, size_t nr_targets, struct instance **instances)
{
	struct instance_list list = { 0 };
	size_t count = 0;

	array_for_each(target, targets, nr_targets) {
		for (size_t i = 0; i < target->pid_count; i++) {
			char *read __free = target->argv0s ? NULL : process_argv0(target->pids[i]);
			const char *argv0 = target->argv0s ? target->argv0s[i] : read;

			if (argv0)
				add_process(&list, target, target->pids[i], argv0);
		}
	}
	/*
	 * Owners' instances come first, since callers read a binary's event names from the first.
	 */
	*instances = NULL;
	array_for_each(instance, list.items, list.count)
		if (instance->is_owners)
			*array_push(*instances, count) = *instance;
	array_for_each(instance, list.items, list.count)
		if (!find_owner_instance(&list, instance->target, instance->sid) &&
		    !instance->is_owners)
			*array_push(*instances, count) = *instance;
	free(list.items);
	return count;
}

/* An instance that runs no owner's binary, under the SID of one that an owner runs; or NULL. */
static const struct instance *find_impostor(const struct instance *instances, size_t count)
{
	array_for_each(suspect, instances, count) {
		bool is_known_binary = false, is_taken = false;

		array_for_each(other, instances, count) {
			is_known_binary |= other->is_owners && other->target == suspect->target;
			is_taken |= other->is_owners && !strcmp(other->sid, suspect->sid);
		}
		if (is_taken && !is_known_binary)
			return suspect;
	}
	return NULL;
}

static bool has_other_binary(const struct target *target, const void *binary)
{
	return target->binary != binary;
}

static bool drop_impostor(struct targets *targets)
{
	struct instance *instances __free = NULL;
	size_t count = instances_find(targets->items, targets->count, &instances);
	const struct instance *impostor = find_impostor(instances, count);

	if (!impostor)
		return false;
	*array_push(targets->skipped, targets->skipped_count) = xasprintf(
		"%s is left out: process %d claims to be of instance %s, whose owner does not run it; --binary traces it all the same",
		impostor->target->binary->path, impostor->pids[0], impostor->sid);
	targets_keep(targets, has_other_binary, impostor->target->binary);
	return true;
}

int oracle_find_running(struct targets *targets)
{
	if (targets_find_running(has_sid, targets))
		return -1;
	targets_keep(targets, target_is_oracle, NULL);
	while (targets->count > 1 && drop_impostor(targets))
		;
	return 0;
}

static bool runs_instance(const struct target *target, const void *id)
{
	struct instance *instances __free = NULL;
	size_t count = instances_find(target, 1, &instances);

	array_for_each(instance, instances, count)
		if (ot_group_matches(*(const uint64_t *)id, instance->id))
			return true;
	return false;
}

int instance_select(struct targets *targets, const char *sid, uint64_t *id)
{
	struct instance *instances __free = NULL;
	size_t count = instances_find(targets->items, targets->count, &instances);
	const struct instance *found = NULL;
	char *running __free = NULL;

	*id = ot_group_of_name(sid, strlen(sid));
	if (!count) {
		notice("no instance is running yet, so %s must be its SID exactly, in this letter case",
		       sid);
		return 0;
	}
	array_for_each(instance, instances, count) {
		char *before __free = running;

		running = xasprintf("%s%s%s", before ?: "", before ? ", " : "", instance->sid);
		if (ot_group_matches(*id, instance->id) ||
		    (!found && !strcasecmp(instance->sid, sid)))
			found = instance;
	}
	if (!found)
		return fail("no instance %s is running here; these are: %s", sid, running);
	*id = found->id & OT_GROUP_NAME_MASK;
	targets_keep(targets, runs_instance, id);
	return 0;
}
