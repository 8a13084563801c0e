/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One static program, since an emulator is slow to start others. It is both the traced workload and
 * the drivers, which use the ioctls directly. Whatever goes wrong ends it with status 1.
 */
#ifndef TESTS_STRESS_H
#define TESTS_STRESS_H

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/genetlink.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "core_random.h"
#include "oratrace/census.h"

#define PROC "/proc/" OT_DEVICE_NAME "/"

/* Each mode prints a line whenever it has made progress, so that silence means a hang. */
typedef void mode(long count, char **words);

mode run_subject, run_child, run_storm, run_reader; /* subject.c */
mode run_attach, run_visits, run_cycles, run_churn, run_kills; /* drivers.c */
mode run_faults, run_mutants;

static inline long must(long result, const char *what)
{
	if (result < 0)
		err(1, "%s", what);
	return result;
}

/* subject.c: what probes are put on. */
u64 descend(unsigned int depth, u64 value);
u64 marked(u64 value);
extern volatile unsigned short semaphore;

/* probes.c. Those that give an int give -1 and errno if a request failed. */
extern const unsigned int nr_places;
#define EVERY_PLACE ((1U << nr_places) - 1)

int open_device(bool with_ring);
int open_at(const char *path, bool with_ring);
int load_module(const char *parameters);
void unload_module(void);

/* A site of one source, without its programs. Gives a bit for each phase that is to have one. */
unsigned int describe_place(unsigned int number, struct ot_site_spec *site);

struct ot_probe_spec usual_probe(u32 flags);

/* Random rules for unwinding the code of this program in which probes fire. */
int add_wild_rules(int device, u32 id);

/* Creates and starts it with a bit for each place, and clears those that this kernel lacks. */
int attach(int device, struct ot_probe_spec *spec, u32 *chosen);

/* Reads its sites, rows, blocks and texts. @fired gets a bit for each place that has recorded. */
int read_probe(int device, u32 id, u32 *fired);
int read_file(const char *path);
void await_hits(int device, u32 id, u32 chosen);

int take_census(int device);

/* Waits until the module has no probe and keeps no memory. */
void await_empty(void);

/* listener.c */
struct message {
	struct nlmsghdr header;
	struct genlmsghdr generic;
	char attributes[32];
};

/* Gives a socket that has subscribed, and the request by which it did; or -1 and errno. */
int open_listener(struct message *request);

/* Gives how many messages it had. */
long drain(int listener);

#endif
