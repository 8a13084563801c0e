/* SPDX-License-Identifier: GPL-2.0 */
/* What the two ways of following io_uring share: see compat/uring.h. */
#ifndef OT_SOURCES_URING_H
#define OT_SOURCES_URING_H

#include "compat/uring.h"
#include "hooks.h"
#include "sources/transfer.h"

#ifdef OT_HAS_URING

#define OT_URING_NO_IO OT_IO_OPS
#define OT_URING_HOOKS 2

/* Completion first. Each takes the site as its data. */
extern const struct ot_hook ot_uring_hooks[OT_URING_HOOKS];

static __always_inline unsigned int ot_uring_op(u8 opcode)
{
	switch (ot_uring_opcode(opcode)) {
	case IORING_OP_READ:
	case IORING_OP_READ_FIXED:
	case IORING_OP_READV:
		return OT_IO_READ;
	case IORING_OP_WRITE:
	case IORING_OP_WRITE_FIXED:
	case IORING_OP_WRITEV:
		return OT_IO_WRITE;
	case IORING_OP_FSYNC:
		return OT_IO_FLUSH;
	default:
		return OT_URING_NO_IO;
	}
}

/* All but the descriptor and the device. The request's flags begin with those of its entry. */
static __always_inline void ot_uring_describe(const struct ot_site *site,
					      const struct ot_uring_command *command, u8 opcode,
					      u64 flags, unsigned int op,
					      struct ot_transfer *transfer)
{
	u8 code = ot_uring_opcode(opcode);

	transfer->op = op;
	transfer->id = ot_hash_mix(OT_HASH_FACTOR, (u64)command);
	transfer->offset = op == OT_IO_FLUSH ? 0 : command->kiocb.ki_pos;
	if (op == OT_IO_FLUSH)
		transfer->bytes = 0;
	else if (unlikely(flags & IOSQE_BUFFER_SELECT))
		transfer->bytes = OT_BYTES_UNKNOWN;
	else if (code == IORING_OP_READV || code == IORING_OP_WRITEV)
		transfer->bytes = ot_vector_bytes(site, command->address, command->length);
	else
		transfer->bytes = command->length;
}

static __always_inline void ot_uring_end(struct ot_cpu *cpu, const struct ot_site *site,
					 struct ot_transfer *transfer, struct ot_frame *frame,
					 s64 result)
{
	if (unlikely(result > 0 && result > transfer->bytes)) {
		ot_lose(cpu, OT_LOSS_MISMATCH);
		return;
	}
	ot_transfer_offer_end(cpu, transfer, result);
	ot_frame_exit(cpu, site, frame, false);
}

#endif
#endif
