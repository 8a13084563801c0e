/* SPDX-License-Identifier: GPL-2.0 */
/* The module's requests. Each gives 0, or -1 with the cause in words and errno as it was set. */
#ifndef ORACTL_CLIENT_CLIENT_H
#define ORACTL_CLIENT_CLIENT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "oratrace/pending.h"

struct client {
	int fd;
	bool is_reader; /* it can change nothing, and sees only the shared probes */
	struct ot_module_info module; /* as of the last client_refresh() */
	size_t most_rows; /* if not 0, reading a probe with more fails with E2BIG */
};

/* Gives NULL, with the command that mends it, if the module or the privilege is missing. */
struct client *client_open(void);

/* The same for a command that only reads probes, which the module's reader group may run too. */
struct client *client_open_to_read(void);

/*
 * As client_open(), by a descriptor that does not keep the module loaded. Unloading deletes its
 * probes, and each request then fails with ENOTTY.
 */
struct client *client_open_loosely(void);

/* Whether client_open() is worth trying. It is cheap, and records no failure. */
bool client_is_offered(void);

/* Closing deletes the probes that are not persistent. */
void client_close(struct client **client);
#define __client __attribute__((cleanup(client_close)))

int client_refresh(struct client *client);
int client_calibrate(struct client *client, enum ot_trap trap, uint32_t ns);

/* Sets spec->abi_version, and gives the new probe in spec->id. */
int client_create(struct client *client, struct ot_probe_spec *spec);
int client_add_site(struct client *client, struct ot_site_spec *site);
int client_start(struct client *client, uint32_t probe);
int client_stop(struct client *client, uint32_t probe);

/* OT_IOC_CONCLUDE. Gives 1 while there is more to come. */
int client_conclude(struct client *client, uint32_t probe);
int client_resume(struct client *client, uint32_t probe);
int client_reset(struct client *client, uint32_t probe);
int client_delete(struct client *client, uint32_t probe);

int client_probe_info(struct client *client, uint32_t probe, struct ot_probe_info *info);
int client_site_info(struct client *client, uint32_t probe, uint32_t index,
		     struct ot_site_info *info);

/* Every probe that has started, oldest first, in an array to free. */
int client_list_probes(struct client *client, struct ot_probe_info **probes, size_t *count);

/* The failure for an unknown name lists the names that exist. */
int client_find_probe(struct client *client, const char *name, struct ot_probe_info *info);

int client_read_rows(struct client *client, struct ot_read *read);
int client_read_blocks(struct client *client, struct ot_read *read);

/* Gives 1, or 0 if the id has no text. */
int client_read_text(struct client *client, struct ot_text_io *text);

/* The id is from ot_label_id(); flags is 0 or OT_TEXT_HIDDEN. */
int client_add_label(struct client *client, uint32_t probe, uint64_t id, const char *label,
		     size_t length, uint16_t flags);

int client_create_ring(struct client *client, uint32_t size);

struct ot_kernel_name;
int client_name_kernel_code(struct client *client, struct ot_kernel_name *asked);

struct ot_census;
int client_take_census(struct client *client, struct ot_census *census);

int client_read_pending_io(struct client *client, struct ot_pending_io *pending);

/* The time since the thread last ran; 0 if it is runnable or has exited. */
uint64_t client_get_sleep_ns(struct client *client, uint32_t tid);

#endif
