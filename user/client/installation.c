// SPDX-License-Identifier: GPL-2.0
#include "client/installation.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/file.h"
#include "util/prefix.h"

#define LOCKDOWN "/sys/kernel/security/lockdown"

bool module_is_loaded(void)
{
	return !access(MODULE_IN_SYS, F_OK);
}

bool module_is_installed(const char *kernel_release)
{
	char *path __free = xasprintf("/lib/modules/%s/modules.dep", kernel_release);
	FILE *file = fopen(path, "re");
	char *line __free = NULL;
	bool is_found = false;
	size_t capacity = 0;

	if (!file)
		return false;
	/* weak-updates holds links to other kernels' builds, which refuse to load. */
	while (!is_found && getline(&line, &capacity, file) > 0)
		is_found = strstr(line, "/oratrace.ko") && !starts_with(line, "weak-updates/");
	fclose(file);
	return is_found;
}

gid_t module_reader_group(void)
{
	char *text __free = file_text_after(MODULE_IN_SYS "/parameters/reader_gid", "");

	return text ? strtoul(text, NULL, 10) : 0;
}

bool kernel_refuses_modules(void)
{
	return file_has("/proc/sys/kernel/modules_disabled", "1");
}

bool kernel_wants_signatures(void)
{
	return file_has(LOCKDOWN, "[integrity]") || kernel_forbids_tracing() ||
	       file_has("/sys/module/module/parameters/sig_enforce", "Y");
}

bool kernel_forbids_tracing(void)
{
	return file_has(LOCKDOWN, "[confidentiality]");
}
