/* SPDX-License-Identifier: GPL-2.0 */
/* A short spell of probing that copies what may be the session record at the end of live waits. */
#ifndef ORACTL_ORACLE_SAMPLE_H
#define ORACTL_ORACLE_SAMPLE_H

#include "oracle/instance.h"
#include "oracle/profile.h"

#define SAMPLED_BYTES (3 * OT_MAX_TEXT)
#define MAX_SLOTS 8

/* The word in which a thread may keep its session's address. */
struct slot {
	bool is_thread_local;
	int64_t place; /* from fsbase if so, else the address */
};

struct wait_sample {
	unsigned int slot;
	uint64_t instance;
	pid_t pid;
	uint64_t fsbase;
	uint32_t event, wait_us; /* from the registers */
	uint64_t session; /* 0 if the slot was null or unreadable */
	uint8_t record[SAMPLED_BYTES]; /* zero where it could not be read */
};

/* Set the first three members; zero the rest. With no slot, samples have slot 0 and no record. */
struct sampling {
	const struct target *target;
	struct slot slots[MAX_SLOTS];
	size_t slot_count;
	struct wait_sample *samples; /* to free() */
	size_t sample_count;
};

/*
 * Samples until each instance (or only that of @group, if not 0) has ended a wait. It gives a quiet
 * one about a second; if @insist, up to ten while a target has no sample at all.
 */
int sample_waits(struct sampling *samplings, size_t count, uint64_t group, bool insist);

bool sampling_has_heard(const struct sampling *sampling, uint64_t group);

/* Fails if the binary lacks the pointer's symbol. */
int slot_resolve(struct binary *binary, const struct profile_pointer *pointer, struct slot *slot);

#endif
