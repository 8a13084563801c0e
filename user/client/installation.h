/* SPDX-License-Identifier: GPL-2.0 */
/* What can be known of the module without opening its device, and so without root. */
#ifndef ORACTL_CLIENT_INSTALLATION_H
#define ORACTL_CLIENT_INSTALLATION_H

#include <stdbool.h>
#include <sys/types.h>

#define MODULE_IN_SYS "/sys/module/oratrace"
#define RELOAD_MODULE "sudo rmmod oratrace && sudo modprobe oratrace"
#define ENROL_KEY "sudo mokutil --import /var/lib/dkms/mok.pub"

bool module_is_loaded(void);
bool module_is_installed(const char *kernel_release);

/* The id of the group that may read probes, or 0 if there is none. */
gid_t module_reader_group(void);

bool kernel_refuses_modules(void);
bool kernel_wants_signatures(void);
bool kernel_forbids_tracing(void);

#endif
