// SPDX-License-Identifier: GPL-2.0
/* The commands of `standin`; README.md describes them. */
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "launcher.h"

enum {
	MAX_BLOCKS = (1 << 22) - 128
};

static const char *directory;

struct slots {
	u32 first, end;
};

#define for_each_connected(process, slots)                             \
	for (struct process *process = &sga->processes[(slots).first]; \
	     (process) < &sga->processes[(slots).end]; (process)++)    \
		if ((process)->state != GONE)

static const struct slots tickers = { PMON, DBW0 + 1 };

static bool flag(const char *name)
{
	return number_option(name, 0, 0, 1);
}

static void open_sga(void)
{
	int fd = open(sga_path, O_RDWR);

	if (fd < 0)
		err(1, "no instance in %s", directory);
	map_sga(fd);
}

static void create_sga(void)
{
	int fd;

	if (!access(sga_path, F_OK)) {
		open_sga();
		if (is_alive(&sga->processes[PMON]))
			errx(1, "an instance is running in %s; stop it first", directory);
		munmap(sga, sizeof(*sga));
		unlink(sga_path);
	}
	fd = open(sga_path, O_RDWR | O_CREAT | O_EXCL, 0660);
	if (fd < 0 || ftruncate(fd, sizeof(*sga)))
		err(1, "cannot create %s", sga_path);
	map_sga(fd);
}

static const char *absolute(const char *path)
{
	const char *result = realpath(path, NULL);

	if (!result)
		err(1, "%s", path);
	return result;
}

static void copy_option(char *to, size_t size, const char *name, const char *fallback)
{
	const char *value = text_option(name, fallback);

	if (!value || !*value || strlen(value) >= size)
		errx(2, "%s= needs a value of at most %zu bytes", name, size - 1);
	strcpy(to, value);
}

static void add_servers(long count, bool local, bool forked)
{
	u32 first = sga->process_count;

	if (first + count > MAX_PROCESSES)
		errx(1, "an instance has room for %d processes in its life", MAX_PROCESSES);
	for (u32 slot = first; slot < first + count; slot++) {
		struct process *parent = forked && slot > first ? &sga->processes[first] : NULL;

		start_process(slot, "server", local,
			      sga->settings.threaded ? &sga->processes[SCMN] : parent);
	}
}

static void run_job(const struct job *job, struct slots slots, bool background)
{
	for_each_connected(process, slots)
		require_idle(process);
	for_each_connected(process, slots)
		post_job(process, job);
	for_each_connected(process, slots)
		(background ? await_start : await_idle)(process);
}

static void finish_jobs(struct slots slots)
{
	for_each_connected(process, slots)
		set_and_wake(&process->finish, true);
	for_each_connected(process, slots)
		await_idle(process);
}

static void start_ticking(void)
{
	struct job job = { .kind = JOB_tick, .stray = true, .depth = 1, .multiblock = 1 };

	job.sleep = sga->settings.tick * 1000;
	run_job(&job, tickers, true);
}

static void start(void)
{
	const char *data = absolute(text_option("data", directory));
	const char *device = text_option("device", NULL);
	long servers = number_option("servers", 1, 0, MAX_PROCESSES - FIRST_SERVER);
	struct settings settings = {
		.threaded = flag("threaded"),
		.direct = flag("direct"),
		.nowhere = flag("nowhere"),
		.bitmaps = flag("bitmaps"),
		.block_size = number_option("block_size", 8192, 2048, 32768),
		.blocks = number_option("blocks", 256, 8, MAX_BLOCKS),
		.cache = number_option("cache", 64, 0, MAX_CACHE),
		.tick = number_option("tick", 0, 0, 3600000),
	};

	copy_option(settings.home, PATH_MAX, "home", NULL);
	copy_option(settings.sid, sizeof(settings.sid), "sid", "orcl");
	copy_option(settings.prefix, sizeof(settings.prefix), "prefix",
		    settings.sid[0] == '+' ? "asm" : "ora");
	refuse_other_options();
	if (settings.block_size & (settings.block_size - 1))
		errx(2, "block_size= must be a power of two");
	strcpy(settings.home, absolute(settings.home));

	create_sga();
	sga->settings = settings;
	create_files(data, device);
	create_statements();
	start_process(PMON, "pmon", false, NULL);
	start_process(DBW0, "dbw0", false, NULL);
	if (settings.threaded)
		start_process(SCMN, "scmn", false, NULL);
	start_process(LGWR, "lgwr", false, settings.threaded ? &sga->processes[SCMN] : NULL);
	add_servers(servers, false, false);
	if (settings.tick)
		start_ticking();
	print_processes(0);
	printf("\n");
}

static void connect_servers(void)
{
	long count = number_option("servers", 1, 1, MAX_PROCESSES);
	bool local = flag("local"), forked = flag("fork");
	u32 first = sga->process_count;

	refuse_other_options();
	add_servers(count, local, forked);
	print_processes(first);
	printf("\n");
}

/* Takes the last options of a command: those that choose its servers. */
static struct slots chosen_servers(void)
{
	long total = sga->process_count - FIRST_SERVER;
	long first = number_option("server", -1, 0, total - 1), from = first < 0 ? 0 : first;
	long count = number_option("servers", first < 0 ? total : 1, 1, total - from);

	refuse_other_options();
	return (struct slots){ FIRST_SERVER + from, FIRST_SERVER + from + count };
}

static struct process *first_connected(struct slots slots)
{
	for_each_connected(process, slots)
		return process;
	errx(1, "no such server is connected");
}

static long event_option(void)
{
	const char *name = text_option("event", "log file sync");
	long event = isdigit(name[0]) ? strtol(name, NULL, 10) : find_event(name);

	if (event < 0)
		errx(2, "this version has no event '%s'", name);
	return event;
}

static long file_option(void)
{
	long number = number_option("file", -1, 0, INT_MAX);

	for (long i = 0; i < DATA_FILES; i++)
		if (sga->files[i].number == number)
			return i;
	if (number >= 0)
		errx(2, "there is no file %ld", number);
	return -1;
}

static struct job read_job(enum job_kind kind)
{
	static const char *const patterns[] = { "uniform", "zipf", "loop", "mixed" };
	bool spin = kind == JOB_SPIN_WAITS || kind == JOB_SPIN_BLOCKS;
	struct job job = {
		.kind = kind,
		.pattern = choose("pattern", text_option("pattern", "uniform"), patterns,
				  ARRAY_SIZE(patterns)),
		.count = number_option("count", 1, spin, UINT32_MAX),
		.seed = number_option("seed", 1, 0, UINT32_MAX),
		.sql = number_option("sql", 0, 0, STATEMENTS - 1),
		.sqls = number_option("sqls", kind == JOB_parse ? STATEMENTS : 3, 1, STATEMENTS),
		.null_session = flag("null_session"),
		.quiet = flag("quiet"),
		.event = event_option(),
		.events = number_option("events", spin ? 4 : 1, 1, MAX_EVENTS),
		.us = number_option("us", -1, 0, 1L << 40),
		.us_max = number_option("us_max", 0, 1, 1L << 40),
		.sleep = number_option("sleep", 0, 0, LONG_MAX),
		.nested = number_option("nested", 0, 0, INT_MAX),
		.stray = flag("stray"),
		.file = file_option(),
		.blocks = number_option("blocks", sga->settings.blocks, 1,
					spin ? MAX_BLOCKS : sga->settings.blocks),
		.multiblock = number_option("multiblock", 8, 1, MAX_MULTIBLOCK),
		.depth = number_option("depth", 4, 2, MAX_DEPTH),
		.think = number_option("think", 0, 0, INT_MAX),
		.cycle = number_option("cycle", 16384, 1, MAX_RECORDS),
	};

	if (spin && job.us < 0) {
		job.us = 1;
		job.us_max = job.us_max ?: 16383;
	}
	if (job.us_max && (job.us < 0 || job.us > job.us_max))
		errx(2, "us_max= needs a us= that is no larger");
	if (job.event > sga->event_count - job.events)
		errx(2, "this version has only %u events", sga->event_count);
	if (job.multiblock > job.blocks)
		job.multiblock = job.blocks;
	return job;
}

static void run(void)
{
	static const char *const names[] = { WORKLOADS(AS_STRING) };
	struct job job =
		read_job(choose("workload", text_option("work", "mixed"), names, JOB_tick));
	bool background = flag("background") || job.kind == JOB_hold || !job.count;
	struct slots slots = chosen_servers();

	if (job.kind == JOB_redo)
		slots = (struct slots){ LGWR, LGWR + 1 };
	first_connected(slots);
	run_job(&job, slots, background);
}

static void spin(void)
{
	static const char *const names[] = { "waits", "blocks" };
	struct job job = read_job(JOB_SPIN_WAITS + choose("spin", text_option("work", "waits"),
							  names, ARRAY_SIZE(names)));
	struct process *process = first_connected(chosen_servers());

	post_job(process, &job);
	await_idle(process);
	printf("{\"count\": %ld, \"elapsed_ns\": %" PRIu64 "}\n", job.count, process->elapsed_ns);
}

static void finish(void)
{
	struct slots slots = chosen_servers();

	if (slots.first == FIRST_SERVER && slots.end == sga->process_count)
		slots.first = LGWR;
	finish_jobs(slots);
}

static void pause_ticks(void)
{
	refuse_other_options();
	finish_jobs(tickers);
}

static void resume_ticks(void)
{
	sga->settings.tick = number_option("tick", sga->settings.tick ?: 100, 1, 3600000);
	pause_ticks();
	start_ticking();
}

static void zero(void)
{
	refuse_other_options();
	zero_truth();
}

static void truth(void)
{
	bool with_log = flag("log");

	refuse_other_options();
	print_truth(with_log);
}

static void breakdown(void)
{
	const char *call = text_option("call", "kskthewt"), *fields = text_option("by", "");

	refuse_other_options();
	print_breakdown(call, fields);
}

static void spool(void)
{
	const char *style = text_option("style", "script");

	refuse_other_options();
	print_spool(style);
}

static void stop(void)
{
	refuse_other_options();
	end_processes(0, sga->process_count);
}

int main(int argc, char **argv)
{
	static const char *const names[] = {
		"start",  "connect", "run",   "spin",	   "finish", "pause",
		"resume", "zero",    "truth", "breakdown", "spool",  "stop",
	};
	static void (*const commands[ARRAY_SIZE(names)])(void) = {
		start, connect_servers, run,	   spin,  finish, pause_ticks, resume_ticks,
		zero,  truth,		breakdown, spool, stop,
	};
	void (*command)(void);

	if (argc < 3)
		errx(2, "usage: standin COMMAND DIRECTORY [NAME=VALUE]...; see README.md");
	command = commands[choose("command", argv[1], names, ARRAY_SIZE(names))];
	if (command == start && mkdir(argv[2], 0770) && errno != EEXIST)
		err(1, "cannot create %s", argv[2]);
	directory = absolute(argv[2]);
	snprintf(sga_path, PATH_MAX, "%s/sga", directory);
	snprintf(alert_log, PATH_MAX, "%s/alert.log", directory);
	set_options(argv + 3);
	if (command != start)
		open_sga();
	command();
	return fflush(stdout) ? 1 : 0;
}
