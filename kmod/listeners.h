/* SPDX-License-Identifier: GPL-2.0 */
/* The generic netlink family, and the sockets that have subscribed to it. */
#ifndef OT_LISTENERS_H
#define OT_LISTENERS_H

#include <net/netlink.h>

#include "oratrace/notices.h"

/* Safe in a handler. */
bool ot_anyone_listens(void);

/*
 * A message with room for all that any notice has. Gives NULL without memory, and the functions
 * that take a message accept that: the notice then counts as dropped.
 */
struct sk_buff *ot_message_new(enum ot_notice_kind kind, u64 time);
void ot_message_string(struct sk_buff *message, enum ot_notice_attribute type, const char *text);
void ot_message_u32(struct sk_buff *message, enum ot_notice_attribute type, u32 value);
void ot_message_u64(struct sk_buff *message, enum ot_notice_attribute type, u64 value);

/* Frees it, and waits for no listener. One that has no room for it has missed .weight notices. */
void ot_listeners_send(struct sk_buff *message, u64 weight);

/* Tells those that have room again what they missed. */
void ot_listeners_catch_up(void);

/* Of all listeners together, since the module was loaded. */
u64 ot_listeners_missed(void);

/* on_subscribe runs after each subscription, and not once ot_listeners_exit() has returned. */
int ot_listeners_init(void (*on_subscribe)(void));
void ot_listeners_exit(void);

#endif
