/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What io_uring's tracepoints tell of a completion. At most one of these is defined:
 *
 * OT_URING_BY_REQUEST: the request, whose type is in the headers (Linux 6.0 on).
 * OT_URING_BY_COOKIE: only its ring and user_data (5.15, and 5.10 from 5.10.162 on).
 */
#ifndef OT_COMPAT_URING_H
#define OT_COMPAT_URING_H

#include "compat/compat.h"

#ifdef CONFIG_IO_URING
#if (defined(OT_HAS_URING_SUBMIT_REQ) || defined(OT_HAS_URING_SUBMIT_SQE)) && \
	(defined(OT_HAS_URING_COMPLETE_CQE) || defined(OT_HAS_URING_COMPLETE_VALUES))
#define OT_URING_BY_REQUEST
#elif defined(OT_HAS_URING_COOKIES)
#define OT_URING_BY_COOKIE
#endif
#endif

#if defined(OT_URING_BY_REQUEST) || defined(OT_URING_BY_COOKIE)
#define OT_HAS_URING

#include <trace/events/io_uring.h>
#include <uapi/linux/io_uring.h>

#ifdef OT_HAS_URING_SUBMIT_REQ
#define OT_URING_SUBMIT_HOOK(handler) OT_HOOK(io_uring_submit_req, handler)
#define OT_URING_SUBMIT_ARGS(req) struct io_kiocb *req
#else
#define OT_URING_SUBMIT_HOOK(handler) OT_HOOK(io_uring_submit_sqe, handler)
#define OT_URING_SUBMIT_ARGS(req) struct io_kiocb *req, bool force_nonblock
#endif

#ifdef OT_HAS_URING_COMPLETE_CQE
#define OT_URING_COMPLETE_ARGS(req) struct io_ring_ctx *ring, void *req, struct io_uring_cqe *cqe
#else
#define OT_URING_COMPLETE_ARGS(req) \
	void *ring, void *req, u64 cookie, int result, u32 flags, u64 extra1, u64 extra2
#endif

/*
 * How a read or write begins its request; every other kind begins with the file too. No header
 * says so, and .length is checked against each result.
 */
struct ot_uring_command {
	struct kiocb kiocb;
	u64 address;
	u32 length;
};

/* The plain vectored operation for one on registered buffers. */
static inline u8 ot_uring_opcode(u8 opcode)
{
#ifdef OT_HAS_URING_FIXED_VECTORS
	if (unlikely(opcode == IORING_OP_READV_FIXED))
		return IORING_OP_READV;
	if (unlikely(opcode == IORING_OP_WRITEV_FIXED))
		return IORING_OP_WRITEV;
#endif
	return opcode;
}

#endif
#endif
