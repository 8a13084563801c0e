// SPDX-License-Identifier: GPL-2.0
/* Logical reads: through the buffer cache, and by the direct path around it. */
#include "oracle.h"

/* Keeps helpers out of the stacks, between functions that Oracle calls directly. */
#define INLINE inline __attribute__((always_inline))

/* A logical read of `block`, with the I/O that a miss sets off. */
struct get {
	struct block block;
	struct request *requests;
	u32 count;
	struct request *direct; /* the one that holds the block, on the direct path */
};

struct verification {
	const char *image;
	struct block block;
	bool direct;
};

/* The cache is direct-mapped, and remembers only which block is in each buffer. */
static bool enter_in_cache(struct block block)
{
	u64 tag = 1 + (u64)block.index * DATA_FILES + (block.file - sga->files);

	return sga->settings.cache &&
	       atomic_exchange(&sga->cache_tags[tag % sga->settings.cache], tag) == tag;
}

static const char *image_of(const struct request *request, struct block block)
{
	return request->images + (block.index - request->first.index) * sga->settings.block_size;
}

#define for_each_block(block, request)              \
	for (struct block block = (request)->first; \
	     (block).index < (request)->first.index + (request)->blocks; (block).index++)

ORACLE void kcbhvbo(const char *image, struct block block)
{
	ENTER(kcbhvbo);
	if (*(const u32 *)(image + 4) != block_rdba(block))
		errx(1, "block %#x of file %u is corrupt", block_rdba(block), block.file->number);
}

ORACLE void kcbzvb(REGISTERS, const struct verification *what)
{
	ENTER(kcbzvb);
	account(CALL_kcbzvb, block_record(what->block, what->direct));
	kcbhvbo(what->image, what->block);
}

INLINE void verify_block(const char *image, struct block block, bool direct)
{
	struct verification what = { image, block, direct };

	/* Oracle has looked at the header by now, so its page is mapped. */
	(void)*(const volatile char *)image;
	CALL(kcbzvb,
	     &what, [KCBZVB_IMAGE] = (u64)image, [KCBZVB_FILE] = LOW_HALF(block.file->number),
	     [KCBZVB_RDBA] = LOW_HALF(block_rdba(block)));
}

ORACLE void kcbzgb(REGISTERS, const struct block *block)
{
	ENTER(kcbzgb);
	account(CALL_kcbzgb, block_record(*block, false));
	enter_in_cache(*block);
}

ORACLE void kcbzibmlt(const struct get *get)
{
	ENTER(kcbzibmlt);
	for (u32 i = 0; i < get->count; i++)
		for_each_block(block, &get->requests[i])
			verify_block(image_of(&get->requests[i], block), block, false);
}

static INLINE void read_in_parallel(const struct get *get)
{
	struct wait wait = { .event = EVENT_PARALLEL_READ,
			     .p = { 1, get->count, get->count },
			     .us = MEASURED };

	kslwtbctx(&wait);
	submit_reads(get->requests, get->count);
	for (u32 i = 0; i < get->count; i++)
		await_read(&get->requests[i]);
	kslwtectx();
}

ORACLE void kcbzib(REGISTERS, const struct get *get)
{
	ENTER(kcbzib);
	account(CALL_kcbzib, block_record(get->block, false));
	for (u32 i = 0; i < get->count; i++)
		for_each_block(block, &get->requests[i])
			CALL(kcbzgb, &block, [KCBZGB_TABLESPACE] = LOW_HALF(block.file->tablespace),
			     [KCBZGB_RDBA] = LOW_HALF(block_rdba(block)),
			     [KCBZGB_OBJECT] = LOW_HALF(block_object(block)));
	if (get->count == 1)
		kcfrbd1(get->requests);
	else
		read_in_parallel(get);
	kcbzibmlt(get);
}

ORACLE void kcbldrget(const struct get *get)
{
	struct request *request = get->direct;
	const struct file *file = request->first.file;
	struct wait wait = {
		.event = EVENT_DIRECT_READ,
		.p = { file->number, file->first_block + request->first.index, request->blocks },
		.us = MEASURED,
	};

	ENTER(kcbldrget);
	if (get->block.index == request->first.index) {
		if (request == get->requests)
			submit_reads(get->requests, get->count);
		burn_cpu(self.job->think); /* work that overlaps the I/O */
	}
	if (!request->done)
		ksfdpoll();
	if (!request->done)
		ksfdblock(request, &wait);
	verify_block(image_of(request, get->block), get->block, true);
}

ORACLE void kcbgtcr(REGISTERS, const struct get *get)
{
	ENTER(kcbgtcr);
	account(CALL_kcbgtcr, block_record(get->block, get->direct));
	if (get->direct)
		kcbldrget(get);
	else if (!enter_in_cache(get->block))
		CALL(kcbzib, get);
}

ORACLE void kcbgcur(REGISTERS, const struct get *get)
{
	ENTER(kcbgcur);
	account(CALL_kcbgcur, block_record(get->block, false));
	if (!enter_in_cache(get->block))
		CALL(kcbzib, get);
}

static INLINE void get_block(const struct get *get, bool current)
{
	u32 object = block_object(get->block);
	u32 descriptor[] = { get->block.file->tablespace, block_rdba(get->block), object, object };

	SESSION(u32, KSUSEOBJ) = object;
	if (current)
		CALL(kcbgcur, get, [KCBGCUR_BLOCK] = (u64)descriptor);
	else
		CALL(kcbgtcr, get, [KCBGTCR_BLOCK] = (u64)descriptor);
}

void get_cached(struct request *requests, u32 count, bool current)
{
	get_block(&(struct get){ requests->first, requests, count, NULL }, current);
}

void get_direct(struct request *requests, u32 count)
{
	for (u32 i = 0; i < count; i++)
		for_each_block(block, &requests[i])
			get_block(&(struct get){ block, requests, count, &requests[i] }, false);
}
