// SPDX-License-Identifier: GPL-2.0
/*
 * genlmsg_unicast() finds its socket by port id, and anyone can bind a port id as soon as its owner
 * has closed it, before we hear of that. So a listener is a reference to the very socket that
 * passed the check, and messages go straight into that socket's queue, as netlink itself would put
 * them there. It makes no difference, then, which network namespace the socket is in.
 */
#include "listeners.h"

#include <linux/module.h>
#include <net/genetlink.h>
#include <net/sock.h>

#define SHORT_MESSAGE_SIZE 128 /* for the numbers and a task's name */
#define MESSAGE_SIZE                                                                           \
	(SHORT_MESSAGE_SIZE + nla_total_size(OT_NAME_SIZE) + nla_total_size(OT_MESSAGE_SIZE) + \
	 OT_NOTICE_MAX_KEYS *                                                                  \
		 (nla_total_size(OT_NAME_SIZE) + nla_total_size(OT_NOTICE_MAX_VALUE + 1)))

struct listener {
	struct sock *socket;
	u64 missed; /* since it was last told */
};

/* Over all of these. It is taken last, and whoever holds it waits for nothing. */
static DEFINE_MUTEX(lock);
static struct listener listeners[OT_MAX_LISTENERS];
static unsigned int nr_listeners;
static u64 total_missed;

static void (*subscribed)(void);
static struct genl_family family;

#define for_each_listener(listener) \
	for (struct listener *listener = listeners; listener < listeners + nr_listeners; listener++)

bool ot_anyone_listens(void)
{
	return READ_ONCE(nr_listeners);
}

u64 ot_listeners_missed(void)
{
	return READ_ONCE(total_missed);
}

static struct sk_buff *begin(struct sk_buff *message, enum ot_notice_kind kind, u64 time)
{
	if (message)
		genlmsg_put(message, 0, 0, &family, 0, OT_NETLINK_NOTICE);
	ot_message_u32(message, OT_ATTR_KIND, kind);
	ot_message_u64(message, OT_ATTR_TIME, time);
	return message;
}

struct sk_buff *ot_message_new(enum ot_notice_kind kind, u64 time)
{
	return begin(genlmsg_new(MESSAGE_SIZE, GFP_KERNEL | __GFP_NOWARN), kind, time);
}

void ot_message_string(struct sk_buff *message, enum ot_notice_attribute type, const char *text)
{
	if (message)
		nla_put_string(message, type, text);
}

void ot_message_u32(struct sk_buff *message, enum ot_notice_attribute type, u32 value)
{
	if (message)
		nla_put_u32(message, type, value);
}

void ot_message_u64(struct sk_buff *message, enum ot_notice_attribute type, u64 value)
{
	if (message)
		nla_put_u64_64bit(message, type, value, OT_ATTR_PAD);
}

static bool has_room(const struct listener *listener)
{
	return sk_rmem_alloc_get(listener->socket) < READ_ONCE(listener->socket->sk_rcvbuf);
}

/* The copy is no larger than it must be, since its whole size counts against the socket. */
static bool deliver(const struct listener *listener, const struct sk_buff *message)
{
	struct sk_buff *copy = message ? alloc_skb(message->len, GFP_ATOMIC | __GFP_NOWARN) : NULL;
	struct sock *socket = listener->socket;

	if (!copy)
		return false;
	skb_put_data(copy, message->data, message->len);
	nlmsg_hdr(copy)->nlmsg_len = copy->len;
	skb_set_owner_r(copy, socket);
	skb_queue_tail(&socket->sk_receive_queue, copy);
	socket->sk_data_ready(socket);
	return true;
}

/* Small enough to be made under the lock. */
static void tell_missed(struct listener *listener)
{
	struct sk_buff *message;

	if (!listener->missed)
		return;
	message = begin(genlmsg_new(SHORT_MESSAGE_SIZE, GFP_ATOMIC | __GFP_NOWARN),
			OT_NOTICE_DROPPED, ktime_get_real_ns());
	ot_message_u64(message, OT_ATTR_COUNT, listener->missed);
	if (deliver(listener, message))
		listener->missed = 0;
	consume_skb(message);
}

void ot_listeners_send(struct sk_buff *message, u64 weight)
{
	mutex_lock(&lock);
	for_each_listener(listener) {
		if (has_room(listener)) {
			tell_missed(listener);
			if (deliver(listener, message))
				continue;
		}
		listener->missed += weight;
		WRITE_ONCE(total_missed, total_missed + weight);
	}
	mutex_unlock(&lock);
	consume_skb(message);
}

void ot_listeners_catch_up(void)
{
	mutex_lock(&lock);
	for_each_listener(listener)
		if (has_room(listener))
			tell_missed(listener);
	mutex_unlock(&lock);
}

static int admit(struct sock *socket)
{
	for_each_listener(listener)
		if (listener->socket == socket)
			return 0;
	if (nr_listeners == OT_MAX_LISTENERS)
		return -EUSERS;
	sock_hold(socket);
	listeners[nr_listeners] = (struct listener){ .socket = socket };
	WRITE_ONCE(nr_listeners, nr_listeners + 1);
	return 0;
}

/* This runs inside the socket's own sendmsg(), so its release is still to come. */
static int subscribe(struct sk_buff *request, struct genl_info *info)
{
	struct sock *socket = NETLINK_CB(request).sk;
	int error;

	/* Unlike netlink_capable(), it asks of the opener also when a message names its address. */
	if (!sk_capable(socket, CAP_SYS_ADMIN))
		return -EPERM;
	if (info->genlhdr->version != OT_NETLINK_VERSION)
		return -EPROTO;
	mutex_lock(&lock);
	error = admit(socket);
	mutex_unlock(&lock);
	if (!error)
		subscribed();
	return error;
}

/* What is still in its queue goes with the socket, and needs no code of ours to be freed. */
static void dismiss(struct listener *listener)
{
	sock_put(listener->socket);
	*listener = listeners[nr_listeners - 1];
	WRITE_ONCE(nr_listeners, nr_listeners - 1);
}

/* A socket is marked dead before this hears of it. */
static int on_release(struct notifier_block *block, unsigned long event, void *data)
{
	const struct netlink_notify *released = data;

	if (event != NETLINK_URELEASE || released->protocol != NETLINK_GENERIC)
		return NOTIFY_DONE;
	mutex_lock(&lock);
	for (unsigned int i = nr_listeners; i--;)
		if (sock_flag(listeners[i].socket, SOCK_DEAD))
			dismiss(&listeners[i]);
	mutex_unlock(&lock);
	return NOTIFY_DONE;
}

static struct notifier_block release_notifier = { .notifier_call = on_release };

static const struct genl_ops operations[] = {
	{ .cmd = OT_NETLINK_SUBSCRIBE, .doit = subscribe },
};

static struct genl_family family = {
	.name = OT_NETLINK_FAMILY,
	.version = OT_NETLINK_VERSION,
	.netnsok = true,
	.module = THIS_MODULE,
	.ops = operations,
	.n_ops = ARRAY_SIZE(operations),
};

int ot_listeners_init(void (*on_subscribe)(void))
{
	int error = netlink_register_notifier(&release_notifier);

	if (error)
		return error;
	subscribed = on_subscribe;
	error = genl_register_family(&family);
	if (error)
		netlink_unregister_notifier(&release_notifier);
	return error;
}

/* Each unregistration waits for its callbacks. Whoever sends afterwards finds no listener. */
void ot_listeners_exit(void)
{
	struct sk_buff *farewell = ot_message_new(OT_NOTICE_UNLOADED, ktime_get_real_ns());

	genl_unregister_family(&family);
	netlink_unregister_notifier(&release_notifier);
	mutex_lock(&lock);
	while (nr_listeners) {
		tell_missed(listeners);
		deliver(listeners, farewell);
		dismiss(listeners);
	}
	mutex_unlock(&lock);
	consume_skb(farewell);
}
