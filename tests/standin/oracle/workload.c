// SPDX-License-Identifier: GPL-2.0
/* What a process does for a job. */
#include <stdlib.h>

#include "oracle.h"

/* splitmix64 */
static u64 random_below(u64 limit)
{
	u64 z = self.random += 0x9e3779b97f4a7c15;

	z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
	z = (z ^ z >> 27) * 0x94d049bb133111eb;
	return (z ^ z >> 31) % limit;
}

/* Every octave between the bounds is as likely as any other: Zipf's law, in steps. */
static u64 random_by_octave(u64 low, u64 high)
{
	int lowest = 63 - __builtin_clzl(low | 1), highest = 63 - __builtin_clzl(high | 1);
	u64 from = 1UL << (lowest + random_below(highest - lowest + 1)), to = 2 * from - 1;

	if (from < low)
		from = low;
	if (to > high)
		to = high;
	return from + random_below(to - from + 1);
}

/* The first of `run` adjacent blocks. */
static struct block next_block(u32 run)
{
	const struct job *job = self.job;
	u64 files = job->file < 0 ? DATA_FILES : 1, choices = files * (job->blocks / run), choice;
	enum pattern pattern = job->pattern == MIXED ? random_below(MIXED) : job->pattern;

	if (pattern == LOOP)
		choice = self.loop_position++ % choices;
	else if (pattern == ZIPF)
		choice = random_by_octave(1, choices) - 1;
	else
		choice = random_below(choices);
	return (struct block){ &sga->files[job->file < 0 ? choice % files : (u64)job->file],
			       choice / files * run };
}

static struct wait next_wait(void)
{
	const struct job *job = self.job;

	return (struct wait){
		.event = job->event + self.step % job->events,
		.p = { 0x100000001, self.step, 3 },
		.us = job->us_max ? (long)random_by_octave(job->us, job->us_max) : job->us,
	};
}

static void announce_start(void)
{
	if (self.process->state == POSTED)
		set_and_wake(&self.process->state, WORKING);
}

static void wait_for(struct wait wait, long sleep_us)
{
	if (self.job->stray)
		stray_wait_time();
	kslwtbctx(&wait);
	if (self.job->nested) {
		kslwtbctx(&(struct wait){ .event = EVENT_FILE_OPERATIONS, .us = self.job->nested });
		kslwtectx();
	}
	announce_start();
	if (sleep_us > 0)
		sleep_while(&self.process->finish, false, sleep_us);
	while (sleep_us < 0 && !self.process->finish)
		sleep_while(&self.process->finish, false, -1);
	kslwtectx();
}

ORACLE void opiprs(REGISTERS, u64 length)
{
	ENTER(opiprs);
	account(CALL_opiprs, (struct record){ .value = length });
}

static void parse(const struct cursor *cursor)
{
	size_t length = strlen(cursor->text) + 1;

	CALL(opiprs, length, [OPIPRS_TEXT] = (u64)cursor->text, [OPIPRS_LENGTH] = LOW_HALF(length));
}

ORACLE void qertbFetch(enum job_kind kind)
{
	u32 count = kind == JOB_parallel || kind == JOB_direct ? self.job->depth : 1;
	u32 run = kind == JOB_scattered || kind == JOB_direct ? self.job->multiblock : 1;
	struct request requests[MAX_DEPTH];

	ENTER(qertbFetch);
	if (kind == JOB_cpu) {
		burn_cpu(self.job->think ?: 1000);
		return;
	}
	for (u32 i = 0; i < count; i++)
		requests[i] = (struct request){
			.first = next_block(run),
			.blocks = run,
			.images = self.buffer + sga->settings.block_size * run * i,
		};
	if (kind == JOB_direct)
		get_direct(requests, count);
	else
		get_cached(requests, count, kind == JOB_current);
}

ORACLE void qergsFetch(enum job_kind kind)
{
	ENTER(qergsFetch);
	qertbFetch(kind);
}

ORACLE void opifch2(enum job_kind kind)
{
	ENTER(opifch2);
	qergsFetch(kind);
}

ORACLE void opiexe(struct wait wait, long sleep_us)
{
	ENTER(opiexe);
	wait_for(wait, sleep_us);
}

static void mixed_wait(void)
{
	static const u32 events[] = { EVENT_LOG_SYNC, EVENT_ROW_LOCK, EVENT_CHAINS_LATCH,
				      EVENT_TO_CLIENT, EVENT_FROM_CLIENT };

	opiexe((struct wait){ .event = events[random_below(ARRAY_SIZE(events))],
			      .us = (long)random_by_octave(1, 50000) },
	       0);
}

static void serve_step(void)
{
	static const enum job_kind mix[] = {
		JOB_parse,   JOB_sequential, JOB_mixed,	   JOB_sequential, JOB_scattered,
		JOB_current, JOB_mixed,	     JOB_parallel, JOB_sequential, JOB_direct,
	};
	const struct job *job = self.job;
	const struct cursor *cursor = use_statement(job->sql + self.step % job->sqls);
	enum job_kind kind = job->kind == JOB_mixed ? mix[self.step % ARRAY_SIZE(mix)] : job->kind;

	if (kind == JOB_wait || kind == JOB_hold)
		opiexe(next_wait(), kind == JOB_hold ? -1 : job->sleep);
	else if (kind == JOB_mixed)
		mixed_wait();
	else if (kind == JOB_parse)
		parse(cursor);
	else
		opifch2(kind);
}

static void tick(void)
{
	u32 event = self.process == &sga->processes[PMON] ? EVENT_PMON_TIMER : EVENT_IPC_MESSAGE;

	wait_for((struct wait){ .event = event, .p = { 300 }, .us = MEASURED }, self.job->sleep);
}

struct spin_step {
	struct wait wait;
	struct block block;
};

static void spin_loop(struct spin_step *steps, long cycle)
{
	bool waits = self.job->kind == JOB_SPIN_WAITS;
	struct spin_step *step = steps;

	for (long left = self.job->count; left; left--) {
		if (waits) {
			kslwtbctx(&step->wait);
			kslwtectx();
		} else {
			format_block(self.buffer, step->block);
			verify_block(self.buffer, step->block, false);
		}
		if (++step == steps + cycle)
			step = steps;
	}
}

/* Choosing and accounting happen before and after the timed loop. */
static void spin(void)
{
	long count = self.job->count, cycle = count < self.job->cycle ? count : self.job->cycle;
	struct spin_step *steps = malloc(cycle * sizeof(*steps));
	u64 start;

	if (!steps)
		err(1, "cannot plan the spin");
	use_statement(self.job->sql);
	for (self.step = 0; self.step < (u64)cycle; self.step++)
		steps[self.step] = (struct spin_step){ next_wait(), next_block(1) };
	format_block(self.buffer, steps->block);

	self.spinning = true;
	start = now_ns();
	spin_loop(steps, cycle);
	self.process->elapsed_ns = now_ns() - start;
	self.spinning = false;

	for (long i = 0; i < cycle && !self.job->quiet; i++) {
		u32 times = count / cycle + (i < count % cycle);

		if (self.job->kind == JOB_SPIN_WAITS)
			append_record(CALL_kskthewt, times, wait_record(&steps[i].wait));
		else
			append_record(CALL_kcbzvb, times, block_record(steps[i].block, false));
	}
	free(steps);
}

static bool more_steps(void)
{
	return self.job->count ? self.step < (u64)self.job->count : !self.process->finish;
}

ORACLE void kpoal8(void)
{
	const struct job *job = self.job;

	self.buffer = aligned_alloc(4096, job->depth * job->multiblock * sga->settings.block_size);
	if (!self.buffer)
		err(1, "cannot allocate buffers");
	self.random = (u64)job->seed << 32 | (self.process - sga->processes);
	self.loop_position = 0;
	publish_session(!job->null_session);
	if (job->kind != JOB_hold && job->kind != JOB_tick)
		announce_start();

	if (job->kind == JOB_SPIN_WAITS || job->kind == JOB_SPIN_BLOCKS) {
		spin();
	} else {
		for (self.step = 0; more_steps(); self.step++)
			if (job->kind == JOB_tick)
				tick();
			else if (job->kind == JOB_redo)
				write_redo();
			else
				serve_step();
	}
	publish_session(true);
	free(self.buffer);
}
