// SPDX-License-Identifier: GPL-2.0
// build: -shared -fPIC
/* A library for LD_PRELOAD. Adding a uprobe site blocks for as long as /tmp/block-attach exists. */
#include <stdarg.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "oratrace/abi.h"

#define FLAG_PATH "/tmp/block-attach"

int ioctl(int fd, unsigned long request, ...)
{
	const struct ot_site_spec *site;
	va_list args;

	va_start(args, request);
	site = va_arg(args, void *);
	va_end(args);
	if (request == OT_IOC_ADD_SITE && site->source == OT_SOURCE_UPROBE &&
	    !access(FLAG_PATH, F_OK)) {
		fputs("the attach is blocked\n", stderr);
		while (!access(FLAG_PATH, F_OK))
			usleep(100000);
	}
	return (int)syscall(SYS_ioctl, fd, request, site);
}
