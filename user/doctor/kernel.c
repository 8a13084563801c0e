// SPDX-License-Identifier: GPL-2.0
/* Whether this kernel can have the module built for it, and will load it. */
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "client/installation.h"
#include "doctor/doctor.h"
#include "util/alloc.h"
#include "util/file.h"

#define TAINT_OUT_OF_TREE (1UL << 12)
#define GCC_VERSION_PER_MAJOR 10000
#define ANOTHER_KERNEL "boot a kernel that has it, as those of RHEL, Oracle Linux and Debian do"

static const struct option {
	const char *name;
	enum verdict if_missing;
	const char *needed_for;
} options[] = {
	{ "MODULES", VERDICT_PROBLEM, "any module" },
	{ "UPROBES", VERDICT_PROBLEM, "probes in programs" },
	{ "KRETPROBES", VERDICT_PROBLEM, "probes in the kernel" },
	{ "TRACEPOINTS", VERDICT_PROBLEM, "following threads, system calls and disks" },
	{ "MODULE_UNLOAD", VERDICT_WARNING, "rmmod" },
	{ "SCHED_INFO", VERDICT_WARNING, "time in the run queue" },
};

static void examine_system(struct findings *findings, const struct utsname *kernel)
{
	char *system __free = file_text_after("/etc/os-release", "PRETTY_NAME=");
	char *clock __free = file_text_after(
		"/sys/devices/system/clocksource/clocksource0/current_clocksource", "");
	char *name = system;

	if (name) {
		name += *name == '"';
		name[strcspn(name, "\"")] = '\0';
	}
	finding_add(findings, VERDICT_OK, "system", NULL, "%s, Linux %s, %ld CPUs, clock %s",
		    name ?: "unknown distribution", kernel->release, sysconf(_SC_NPROCESSORS_ONLN),
		    clock ?: "unknown");
}

/* Allocated, or NULL. */
static char *find_config(const char *release)
{
	char *places[] = { xasprintf("/boot/config-%s", release),
			   xasprintf("/lib/modules/%s/config", release),
			   xasprintf("/lib/modules/%s/build/.config", release),
			   xstrdup("/proc/config.gz") };
	char *found = NULL;

	array_for_each(place, places, ARRAY_SIZE(places)) {
		if (!found && !access(*place, R_OK))
			found = *place;
		else
			free(*place);
	}
	return found;
}

static bool has_option(const char *config, const char *name)
{
	char *line __free = xasprintf("CONFIG_%s=y", name);

	return file_has(config, line);
}

static void examine_options(struct findings *findings, const char *config)
{
	size_t before = findings->count;

	if (!config) {
		finding_add(findings, VERDICT_UNKNOWN, "kernel options",
			    "install the kernel's headers, which have it",
			    "the kernel's configuration cannot be read");
		return;
	}
	array_for_each(option, options, ARRAY_SIZE(options))
		if (!has_option(config, option->name))
			finding_add(findings, option->if_missing, "kernel options", ANOTHER_KERNEL,
				    "CONFIG_%s is off, and is needed for %s", option->name,
				    option->needed_for);
	if (has_option(config, "PREEMPT_RT"))
		finding_add(findings, VERDICT_PROBLEM, "kernel options", "boot the standard kernel",
			    "real-time kernels are not supported");
	if (findings->count == before)
		finding_add(findings, VERDICT_OK, "kernel options", NULL, "all that are needed");
}

static void examine_headers(struct findings *findings, const char *release)
{
	char *makefile __free = xasprintf("/lib/modules/%s/build/Makefile", release);
	const char *package = strstr(release, "uek") ? "dnf install kernel-uek-devel" :
			      strstr(release, ".el") ? "dnf install kernel-devel" :
						       "apt install linux-headers";
	char *remedy __free = xasprintf("sudo %s-%s && sudo dkms autoinstall", package, release);

	if (!access(makefile, F_OK))
		finding_add(findings, VERDICT_OK, "headers", NULL, "installed");
	else
		finding_add(findings, VERDICT_WARNING, "headers", remedy,
			    "missing, so the module cannot be built for this kernel");
}

static bool has_gcc(const char *root, long major)
{
	static const char *const targets[] = { "x86_64-redhat-linux", "x86_64-linux-gnu" };

	array_for_each(target, targets, ARRAY_SIZE(targets)) {
		char *folder __free =
			xasprintf("%s/usr/lib/gcc/%s/%ld/include", root, *target, major);

		if (!access(folder, F_OK))
			return true;
	}
	return false;
}

static void examine_compiler(struct findings *findings, const char *release, const char *config)
{
	char *version __free = config ? file_text_after(config, "CONFIG_GCC_VERSION=") : NULL;
	long major = version ? strtol(version, NULL, 10) / GCC_VERSION_PER_MAJOR : 0;
	char *toolset __free = xasprintf("/opt/rh/gcc-toolset-%ld/root", major);
	char *remedy __free = NULL;

	if (!major)
		return;
	if (has_gcc("", major) || has_gcc(toolset, major)) {
		finding_add(findings, VERDICT_OK, "compiler", NULL, "gcc %ld, as for the kernel",
			    major);
		return;
	}
	if (strstr(release, ".el"))
		remedy =
			xasprintf("sudo dnf install gcc; if that is older: gcc-toolset-%ld", major);
	else
		remedy = xasprintf("sudo apt install gcc-%ld", major);
	finding_add(findings, VERDICT_WARNING, "compiler", remedy,
		    "the kernel was built with gcc %ld, which is not installed", major);
}

static void examine_policy(struct findings *findings)
{
	bool is_loaded = module_is_loaded();

	if (kernel_forbids_tracing())
		finding_add(findings, VERDICT_PROBLEM, "lockdown", "boot with lockdown=integrity",
			    "lockdown=confidentiality forbids tracing");
	else if (kernel_wants_signatures())
		finding_add(findings, is_loaded ? VERDICT_OK : VERDICT_NOTE, "lockdown",
			    "if modprobe rejects the key, enrol it and reboot: " ENROL_KEY,
			    "only signed modules are loaded, as under Secure Boot");
	else
		finding_add(findings, VERDICT_OK, "lockdown", NULL, "none");
	if (kernel_refuses_modules())
		finding_add(
			findings, is_loaded ? VERDICT_NOTE : VERDICT_PROBLEM, "lockdown",
			"have the module loaded at boot, before that is set",
			"kernel.modules_disabled is set, so no module can be loaded or unloaded");
	if (file_has("/sys/fs/selinux/enforce", "1"))
		finding_add(findings, is_loaded ? VERDICT_OK : VERDICT_NOTE, "SELinux",
			    "load the module with modprobe; insmod from elsewhere may be denied",
			    "enforcing");
}

static void examine_taint(struct findings *findings)
{
	char *text __free = file_text_after("/proc/sys/kernel/tainted", "");
	unsigned long taint = text ? strtoul(text, NULL, 10) : 0;

	finding_add(findings, taint & TAINT_OUT_OF_TREE ? VERDICT_OK : VERDICT_NOTE, "taint",
		    "ask your vendor what an out-of-tree module means for your support", "%#lx%s",
		    taint,
		    taint & TAINT_OUT_OF_TREE ?
			    ", which includes an out-of-tree module" :
			    "; loading oratrace adds to it until the next boot");
}

void examine_kernel(struct findings *findings)
{
	char *config __free = NULL;
	struct utsname kernel;

	uname(&kernel);
	config = find_config(kernel.release);
	examine_system(findings, &kernel);
	examine_options(findings, config);
	examine_headers(findings, kernel.release);
	examine_compiler(findings, kernel.release, config);
	examine_policy(findings);
	examine_taint(findings);
}
