// SPDX-License-Identifier: GPL-2.0
#include "oracle/owner.h"

#include <pwd.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "oracle/profile.h"
#include "target/proc.h"
#include "target/process.h"
#include "target/target.h"
#include "util/alloc.h"
#include "util/prefix.h"
#include "util/units.h"

#define MAX_OWNER_SIDS 512
#define OWNER_SIDS_TTL_NS NS_PER_SECOND

static bool find_oracle_uid(uid_t *uid)
{
	struct passwd entry, *found;
	char buffer[4096];

	if (getpwnam_r("oracle", &entry, buffer, sizeof(buffer), &found) || !found)
		return false;
	*uid = entry.pw_uid;
	return true;
}

bool runs_as_oracle_owner(pid_t pid)
{
	uid_t user, oracle_uid;
	struct stat oratab;

	if (process_user(pid, &user))
		return false;
	return !user ||
	       (!stat(ORATAB, &oratab) &&
		(user == oratab.st_uid || process_is_in_group(pid, oratab.st_gid))) ||
	       (find_oracle_uid(&oracle_uid) && user == oracle_uid);
}

/* Reading cmdline blocks on a process that is stuck in a page fault, and reading comm does not. */
static bool has_oracle_comm(pid_t pid, enum process_filter filter)
{
	char *comm __free = proc_status_text(pid, "Name:");
	const char *name = comm ? comm + strspn(comm, " \t") : "";

	/* Before 12c, every process has the binary's name. */
	if (strstr(name, "_pmon") || !strcmp(name, "oracle"))
		return true;
	array_for_each(rule, profiles.rules, profiles.rule_count)
		if (filter == PROCESSES_ALL && starts_with(name, rule->prefix))
			return true;
	return false;
}

static bool read_process(pid_t pid, enum process_filter filter, struct oracle_process *process)
{
	char *argv0 __free = NULL;
	const char *sid;
	uint32_t length;

	if (!has_oracle_comm(pid, filter))
		return false;
	*process = (struct oracle_process){ .pid = pid, .is_owner = runs_as_oracle_owner(pid) };
	if (filter == PROCESSES_OWNER_PMON && !process->is_owner)
		return false;
	argv0 = process_argv0(pid);
	if (!argv0 || (filter != PROCESSES_ALL && !strstr(argv0, "_pmon_")))
		return false;
	sid = ot_group_name(profiles.rules, profiles.rule_count, argv0, &length);
	if (sid)
		memcpy(process->sid, sid, length);
	return sid && !process_user(pid, &process->uid);
}

size_t oracle_list_processes(enum process_filter filter, struct oracle_process **processes)
{
	DIR *proc = opendir("/proc");
	struct oracle_process process;
	size_t count = 0;
	pid_t pid;

	*processes = NULL;
	if (!proc)
		return 0;
	while ((pid = proc_next(proc)))
		if (read_process(pid, filter, &process))
			*array_push(*processes, count) = process;
	closedir(proc);
	return count;
}

static uint32_t hash_sid(const char *sid)
{
	return ot_group_name_hash(sid, strlen(sid));
}

/* The SIDs are cached, since the thread sampler calls this for each new thread of a container. */
static bool is_owner_sid(const char *sid)
{
	static __thread struct {
		uint64_t expiry_ns;
		size_t count;
		uint32_t hashes[MAX_OWNER_SIDS];
	} cache;

	if (clock_ns(CLOCK_MONOTONIC) >= cache.expiry_ns) {
		struct oracle_process *pmons __free = NULL;
		size_t count = oracle_list_processes(PROCESSES_OWNER_PMON, &pmons);

		for (cache.count = 0; cache.count < count && cache.count < MAX_OWNER_SIDS;
		     cache.count++)
			cache.hashes[cache.count] = hash_sid(pmons[cache.count].sid);
		cache.expiry_ns = clock_ns(CLOCK_MONOTONIC) + OWNER_SIDS_TTL_NS;
	}
	for (size_t i = 0; i < cache.count; i++)
		if (cache.hashes[i] == hash_sid(sid))
			return true;
	return false;
}

char *oracle_format_instance(pid_t pid, const char *sid)
{
	uid_t uid;

	if (runs_as_oracle_owner(pid) || (access(ORATAB, F_OK) && !is_owner_sid(sid)))
		return xstrdup(sid);
	return process_user(pid, &uid) ? NULL : xasprintf("%s" OT_GROUP_UID_SUFFIX, sid, uid);
}

/* In a full list, the last entry denies the rest, so a dropped rule never allows more. */
static void add_access(struct ot_probe_spec *spec, enum ot_access_kind kind, uint32_t value)
{
	struct ot_group_access *rule = spec->group_access, *last = rule + OT_MAX_GROUP_ACCESS - 1;

	for (; rule < last && rule->kind != OT_ACCESS_ALLOW_ALL; rule++)
		if (rule->kind == kind && rule->value == value)
			return;
	*rule = (struct ot_group_access){ rule == last ? OT_ACCESS_DENY_ALL : kind, value };
}

void oracle_set_group_access(struct ot_probe_spec *spec)
{
	struct oracle_process *pmons __free = NULL;
	struct stat oratab;
	size_t count;
	uid_t uid;

	memset(spec->group_access, 0, sizeof(spec->group_access));
	add_access(spec, OT_ACCESS_ALLOW_UID, 0);
	if (find_oracle_uid(&uid))
		add_access(spec, OT_ACCESS_ALLOW_UID, uid);
	if (!stat(ORATAB, &oratab)) {
		add_access(spec, OT_ACCESS_ALLOW_UID, oratab.st_uid);
		add_access(spec, OT_ACCESS_ALLOW_GID, oratab.st_gid);
		add_access(spec, OT_ACCESS_DENY_ALL, 0);
		return;
	}
	count = oracle_list_processes(PROCESSES_PMON, &pmons);
	array_for_each(pmon, pmons, count)
		if (pmon->is_owner)
			add_access(spec, OT_ACCESS_DENY_NAME, hash_sid(pmon->sid));
	array_for_each(pmon, pmons, count)
		if (pmon->is_owner || !is_owner_sid(pmon->sid))
			add_access(spec, OT_ACCESS_ALLOW_UID, pmon->uid);
	/* With no oratab and no instance, nothing identifies the future owner. */
	if (count)
		add_access(spec, OT_ACCESS_DENY_ALL, 0);
}
