// SPDX-License-Identifier: GPL-2.0
/* The module: installed, loaded, of oractl's version, and how its probes are doing. */
#include <glob.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "client/installation.h"
#include "doctor/doctor.h"
#include "doctor/release.h"
#include "util/alloc.h"
#include "util/file.h"
#include "util/units.h"

#define MODULES "/lib/modules/"

/* A kernel that waits for the next boot should have its module by then. */
static void examine_newer_kernels(struct findings *findings, const char *running)
{
	glob_t kernels = { 0 };

	glob(MODULES "*/modules.dep", 0, NULL, &kernels);
	array_for_each(path, kernels.gl_pathv, kernels.gl_pathc) {
		const char *start = *path + strlen(MODULES);
		char *release __free = xstrndup(start, strcspn(start, "/"));
		char *remedy __free = xasprintf(
			"install that kernel's headers, then: sudo dkms autoinstall -k %s",
			release);

		if (compare_releases(release, running) > 0 && !module_is_installed(release))
			finding_add(findings, VERDICT_WARNING, "installation", remedy,
				    "the newer kernel %s has no module", release);
	}
	globfree(&kernels);
}

static bool examine_installation(struct findings *findings)
{
	bool in_dkms = !access("/var/lib/dkms/oratrace", F_OK);
	struct utsname kernel;

	uname(&kernel);
	if (!module_is_installed(kernel.release)) {
		finding_add(
			findings, module_is_loaded() ? VERDICT_NOTE : VERDICT_PROBLEM,
			"installation",
			in_dkms ? "sudo dkms autoinstall; if that fails, it names its make.log" :
				  "install the package, or in the source folder: sudo make install",
			"the module is not installed for this kernel");
		return false;
	}
	finding_add(findings, in_dkms ? VERDICT_OK : VERDICT_NOTE, "installation",
		    "install the package, so that each new kernel gets the module",
		    "the module is installed for this kernel, %s DKMS",
		    in_dkms ? "through" : "without");
	examine_newer_kernels(findings, kernel.release);
	return true;
}

static void examine_version(struct findings *findings)
{
	char *version __free = file_text_after(MODULE_IN_SYS "/version", "");
	bool is_same = version && !strcmp(version, ORATRACE_VERSION);

	finding_add(findings, is_same ? VERDICT_OK : VERDICT_WARNING, "module",
		    "install both from one release, then: " RELOAD_MODULE, "version %s is loaded%s",
		    version ?: "unknown", is_same ? "" : ", which is not oractl's");
}

static void examine_probes(struct findings *findings, struct client *client)
{
	const struct ot_module_info *module = &client->module;
	struct ot_probe_info *probes __free = NULL;
	size_t count = 0, in_state[OT_STATES] = { 0 }, full = 0;

	client_list_probes(client, &probes, &count);
	array_for_each(probe, probes, count) {
		in_state[probe->status.state]++;
		full += probe->status.lost[OT_LOSS_TABLE_FULL] > 0;
	}
	finding_add(findings, VERDICT_OK, "probes", NULL,
		    "%zu active; %s of %s in use; cpu_budget %u%%; %s reader group",
		    in_state[OT_STATE_ACTIVE], show_bytes(module->memory_used).text,
		    show_bytes(module->memory_limit).text, module->cpu_budget,
		    module_reader_group() ? "a" : "no");
	if (in_state[OT_STATE_THROTTLED])
		finding_add(findings, VERDICT_WARNING, "probes",
			    "oractl list-probes names them; narrow them, or raise cpu_budget",
			    "%zu throttled for their cost", in_state[OT_STATE_THROTTLED]);
	if (in_state[OT_STATE_STALE])
		finding_add(findings, VERDICT_WARNING, "probes",
			    "oractl list-probes names them; delete each and add it again",
			    "%zu stale: a binary was replaced", in_state[OT_STATE_STALE]);
	if (full)
		finding_add(
			findings, VERDICT_WARNING, "probes",
			"a probe stops growing at 4 times the free memory: reset it, or raise memory_limit",
			"%zu lost events for lack of memory", full);
}

bool examine_module(struct findings *findings)
{
	struct client *client __client = NULL;
	bool is_installed;

	finding_add(findings, VERDICT_OK, "oractl", NULL, "version %s, interface %d, run %s root",
		    ORATRACE_VERSION, OT_ABI_VERSION, geteuid() ? "without" : "as");
	is_installed = examine_installation(findings);
	if (!module_is_loaded()) {
		finding_add(findings, VERDICT_PROBLEM, "module",
			    is_installed ? "sudo modprobe oratrace" :
					   "install it, then: sudo modprobe oratrace",
			    "not loaded");
		return false;
	}
	examine_version(findings);
	client = client_open_to_read();
	if (!client) {
		/* Its messages name nothing of the site's, and hold the remedy. */
		char *remedy __free = xstrdup(error_text());

		for (char *end = remedy; (end = strchr(end, '\n'));)
			*end = ' ';
		finding_add(findings, geteuid() ? VERDICT_UNKNOWN : VERDICT_PROBLEM, "probes",
			    remedy, "the module cannot be asked");
		return false;
	}
	examine_probes(findings, client);
	return !client->is_reader;
}
