// SPDX-License-Identifier: GPL-2.0
#include "oracle/session.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "target/process.h"
#include "util/alloc.h"

static const uint8_t sizes[SESSION_COLUMNS] = {
	[KSUSENUM] = 2,
	[KSUSESER] = 2,
	[KSUUDLNA] = USER_NAME_SIZE,
	[KSUUDNAM] = USER_NAME_SIZE,
	[KSUSESQH] = 4,
	[SQL_ID_HIGH] = 4,
	[KSUSEOPC] = 2,
	[KSUSETIM] = 4,
	[KSUSEP1] = 8,
	[KSUSEP2] = 8,
	[KSUSEP3] = 8,
};

uint64_t session_address(pid_t tid, uint64_t fsbase, const struct slot *slot)
{
	uint64_t place = slot->place + (slot->is_thread_local ? fsbase : 0), address;

	if (!process_try_read(tid, place, &address, sizeof(address)))
		return 0;
	errno = 0;
	return address;
}

static uint64_t number_in(const char *record, const struct layout *layout,
			  enum session_column column)
{
	uint64_t number = 0;

	if (layout->offsets[column] != NO_OFFSET)
		memcpy(&number, record + layout->offsets[column], sizes[column]);
	return number;
}

/* In every public layout, the wait's sequence number KSUSESEQ directly precedes KSUSEOPC. */
static uint32_t hash_wait(const char *record, const struct layout *layout)
{
	static const enum session_column columns[] = { KSUSEOPC, KSUSEP1, KSUSEP2, KSUSEP3 };
	uint16_t sequence = 0;
	uint64_t hash;

	if (layout->offsets[KSUSEOPC] >= (int32_t)sizeof(sequence))
		memcpy(&sequence, record + layout->offsets[KSUSEOPC] - sizeof(sequence),
		       sizeof(sequence));
	hash = ot_hash_mix(OT_HASH_FACTOR, sequence);
	array_for_each(column, columns, ARRAY_SIZE(columns))
		hash = ot_hash_mix(hash, number_in(record, layout, *column));
	return (uint32_t)hash ?: 1;
}

bool session_read(pid_t tid, uint64_t address, const struct layout *layout, struct session *session)
{
	int32_t user =
		layout->offsets[layout->offsets[KSUUDLNA] == NO_OFFSET ? KSUUDNAM : KSUUDLNA];
	char *record __free = NULL;
	int32_t size = 0;
	uint32_t hash;

	for (int column = 0; column < SESSION_COLUMNS; column++)
		if (sizes[column] && layout->offsets[column] != NO_OFFSET)
			size = MAX(size, layout->offsets[column] + sizes[column]);
	record = xrealloc(NULL, size, 1);
	if (!address || !process_try_read(tid, address, record, size))
		return false;
	*session = (struct session){ .sid = number_in(record, layout, KSUSENUM),
				     .serial = number_in(record, layout, KSUSESER) };
	/* The event stays after its wait has ended. The time is 0 until then. */
	if (!number_in(record, layout, KSUSETIM))
		session->event = number_in(record, layout, KSUSEOPC);
	if (session->event)
		session->wait_fingerprint = hash_wait(record, layout);
	if (user != NO_OFFSET)
		memcpy(session->user, record + user, USER_NAME_SIZE);
	hash = number_in(record, layout, KSUSESQH);
	if (hash && layout->offsets[SQL_ID_HIGH] != NO_OFFSET)
		ot_base32(session->sql, number_in(record, layout, SQL_ID_HIGH) << 32 | hash);
	else if (hash)
		snprintf(session->sql, sizeof(session->sql), "%u", hash);
	return true;
}
