/* SPDX-License-Identifier: GPL-2.0 */
#ifndef OT_COMPAT_BLOCK_H
#define OT_COMPAT_BLOCK_H

#include <linux/blk-mq.h>
#include <linux/blkdev.h>
#include <trace/events/block.h>

#include "compat/compat.h"

#ifdef OT_HAS_RQ_ISSUE_WITHOUT_QUEUE
#define OT_RQ_ISSUE_ARGS(rq) struct request *rq
#define OT_RQ_ISSUE_PASS(rq) rq
#else
#define OT_RQ_ISSUE_ARGS(rq) struct request_queue *queue, struct request *rq
#define OT_RQ_ISSUE_PASS(rq) queue, rq
#endif

#ifdef OT_HAS_RQ_COMPLETE_STATUS
#define OT_RQ_ERROR(error) blk_status_t error
#define ot_rq_errno(error) blk_status_to_errno(error)
#else
#define OT_RQ_ERROR(error) int error
#define ot_rq_errno(error) (error)
#endif

#ifdef OT_HAS_GETRQ_WITHOUT_QUEUE
#define OT_GETRQ_ARGS(b) struct bio *b
#else
#define OT_GETRQ_ARGS(b) struct request_queue *queue, struct bio *b, int direction
#endif

#ifdef OT_HAS_BIO_QUEUE_WITHOUT_QUEUE
#define OT_BIO_QUEUE_ARGS(b) struct bio *b
#else
#define OT_BIO_QUEUE_ARGS(b) struct request_queue *queue, struct bio *b
#endif

#ifdef OT_HAS_BIO_COMPLETE_WITHOUT_ERROR
#define OT_BIO_COMPLETE_ARGS(q, b) struct request_queue *q, struct bio *b
#else
#define OT_BIO_COMPLETE_ARGS(q, b) struct request_queue *q, struct bio *b, int error
#endif

/* Spares other kernels a failing symbol lookup: see register_throttle_kprobes(). */
#ifdef OT_HAS_MAKE_REQUEST
#define OT_MAY_SKIP_THROTTLED_BIOS true
#else
#define OT_MAY_SKIP_THROTTLED_BIOS false
#endif

/* May be NULL. */
static inline struct gendisk *ot_rq_disk(const struct request *rq)
{
#ifdef OT_HAS_RQ_DISK
	return rq->rq_disk;
#else
	return rq->q->disk;
#endif
}

static inline struct gendisk *ot_bio_disk(const struct bio *bio)
{
#ifdef OT_HAS_BIO_BDEV
	return bio->bi_bdev->bd_disk;
#else
	return bio->bi_disk;
#endif
}

#endif
