// SPDX-License-Identifier: GPL-2.0
/* File I/O, synchronous and through libaio, or from nowhere. */
#include <errno.h>
#include <fcntl.h>

#include "oracle.h"

enum {
	NOWHERE_LATENCY_US = 200
};

/* Threads share these, or 500 of them would run out of descriptors. */
static int descriptors[ARRAY_SIZE(sga->files)];

void open_files(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(descriptors) && !sga->settings.nowhere; i++) {
		const char *path = sga->files[i].path;

		descriptors[i] = open(path, O_RDWR | (sga->settings.direct ? O_DIRECT : 0));
		if (descriptors[i] < 0)
			err(1, "cannot open %s", path);
	}
}

static int descriptor(const struct file *file)
{
	return descriptors[file - sga->files];
}

static long request_bytes(const struct request *request)
{
	return request->blocks * sga->settings.block_size;
}

static void account_io(enum call call, struct record record, long bytes)
{
	record.value = bytes;
	self.process->calls[call]++;
	account(call, record);
}

static void read_from_nowhere(struct request *request)
{
	struct block block = request->first;

	burn_cpu(NOWHERE_LATENCY_US);
	for (u32 i = 0; i < request->blocks; i++, block.index++)
		format_block(request->images + i * sga->settings.block_size, block);
	request->done = true;
}

ORACLE void skgfqio(struct request *request)
{
	struct block first = request->first;
	long bytes = request_bytes(request);

	ENTER(skgfqio);
	if (sga->settings.nowhere) {
		read_from_nowhere(request);
		return;
	}
	account_io(CALL_pread, block_record(first, false), bytes);
	if (pread(descriptor(first.file), request->images, bytes, block_offset(first)) != bytes)
		err(1, "cannot read %s", first.file->path);
}

ORACLE void ksfdread(struct request *request)
{
	ENTER(ksfdread);
	skgfqio(request);
}

ORACLE void kcfrbd1(struct request *request)
{
	const struct file *file = request->first.file;
	struct wait wait = {
		.event = request->blocks == 1 ? EVENT_SEQUENTIAL_READ : EVENT_SCATTERED_READ,
		.p = { file->number, file->first_block + request->first.index, request->blocks },
		.us = MEASURED,
	};

	ENTER(kcfrbd1);
	kslwtbctx(&wait);
	ksfdread(request);
	kslwtectx();
}

/* libaio returns errors in place of setting errno. */
static int check_aio(int result, const char *what)
{
	if (result < 0 && result != -EINTR)
		errx(1, "%s: %s", what, strerror(-result));
	return result;
}

void submit_reads(struct request *requests, u32 count)
{
	struct iocb *iocbs[MAX_DEPTH];

	if (sga->settings.nowhere)
		return;
	if (!self.aio)
		check_aio(io_setup(MAX_DEPTH, &self.aio), "io_setup");
	account_io(CALL_io_submit, (struct record){}, 0);
	for (u32 i = 0; i < count; i++) {
		struct request *request = &requests[i];

		iocbs[i] = &request->iocb;
		io_prep_pread(iocbs[i], descriptor(request->first.file), request->images,
			      request_bytes(request), block_offset(request->first));
		iocbs[i]->data = request;
		account_io(CALL_iocb, block_record(request->first, !self.wait),
			   request_bytes(request));
	}
	if (check_aio(io_submit(self.aio, count, iocbs), "io_submit") != (int)count)
		errx(1, "io_submit took only some requests");
}

static void reap(long at_least, time_t seconds)
{
	struct timespec timeout = { .tv_sec = seconds };
	struct io_event events[MAX_DEPTH];
	int count;

	account_io(CALL_io_getevents, (struct record){}, 0);
	count = io_getevents(self.aio, at_least, MAX_DEPTH, events, &timeout);
	check_aio(count, "io_getevents");
	for (int i = 0; i < count; i++) {
		struct request *request = events[i].data;

		if ((long)events[i].res != request_bytes(request))
			errx(1, "reading %s gave %ld", request->first.file->path, events[i].res);
		request->done = true;
	}
}

void await_read(struct request *request)
{
	if (sga->settings.nowhere)
		read_from_nowhere(request);
	while (!request->done)
		reap(1, 600);
}

ORACLE void ksfdpoll(void)
{
	ENTER(ksfdpoll);
	if (!sga->settings.nowhere)
		reap(0, 0);
}

ORACLE void ksfdblock(struct request *request, struct wait *wait)
{
	ENTER(ksfdblock);
	kslwtbctx(wait);
	await_read(request);
	kslwtectx();
}

void write_redo(void)
{
	struct block block = { &sga->files[REDO_FILE], self.step % REDO_BLOCKS };
	struct wait wait = { .event = EVENT_LOG_WRITE, .p = { 1, 1, 1 }, .us = MEASURED };
	int fd = descriptor(block.file);
	long bytes = sga->settings.block_size;

	kslwtbctx(&wait);
	if (sga->settings.nowhere) {
		burn_cpu(NOWHERE_LATENCY_US);
	} else {
		account_io(CALL_pwrite, (struct record){}, bytes);
		if (pwrite(fd, self.buffer, bytes, block_offset(block)) != bytes)
			err(1, "cannot write %s", block.file->path);
		account_io(CALL_fsync, (struct record){}, 0);
		if (fsync(fd))
			err(1, "cannot sync %s", block.file->path);
	}
	kslwtectx();
}
