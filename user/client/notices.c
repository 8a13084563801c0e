// SPDX-License-Identifier: GPL-2.0
#include "client/notices.h"

#include <errno.h>
#include <netlink/genl/ctrl.h>
#include <netlink/genl/genl.h>
#include <stdlib.h>
#include <string.h>

#include "client/client.h"
#include "util/alloc.h"
#include "util/units.h"

#define SOCKET_BYTES (1 << 20) /* the kernel grants no more than net.core.rmem_max */

struct notices {
	struct nl_sock *socket;
	int family;
	unsigned char *packet; /* the module sends one message in each */
	char *message;
};

const char *notice_kind_name(enum ot_notice_kind kind)
{
	static const char *const names[OT_NOTICE_KINDS] = {
		[OT_NOTICE_ADDED] = "added",	     [OT_NOTICE_REMOVED] = "removed",
		[OT_NOTICE_THROTTLED] = "throttled", [OT_NOTICE_RESUMED] = "resumed",
		[OT_NOTICE_FULL] = "full",	     [OT_NOTICE_SLOW] = "slow",
		[OT_NOTICE_DROPPED] = "dropped",     [OT_NOTICE_UNLOADED] = "unloaded",
	};

	return names[kind];
}

static int fail_netlink(int error)
{
	return fail("cannot listen to the module over netlink: %s", nl_geterror(error));
}

/* The device knows what is wrong with the module or the privilege, and the remedy. */
static int fail_like_device(int error)
{
	struct client *client __client = client_open();

	if (!client)
		return -1;
	if (error == EUSERS)
		return fail("the module has %d listeners already; end one", OT_MAX_LISTENERS);
	return fail("the module refused to send its notices: %s", strerror(error));
}

/*
 * The kernel answers before sending returns. No acknowledgement is asked for, since a notice could
 * overtake it: so there is a refusal in the queue, or all is well.
 */
static int subscribe(struct notices *notices)
{
	struct {
		struct nlmsghdr header;
		int error;
	} answer = { 0 };
	int result;

	nl_socket_disable_auto_ack(notices->socket);
	result = genl_send_simple(notices->socket, notices->family, OT_NETLINK_SUBSCRIBE,
				  OT_NETLINK_VERSION, 0);
	if (result >= 0)
		result = nl_socket_set_nonblocking(notices->socket);
	if (result < 0)
		return fail_netlink(result);
	recv(notices_fd(notices), &answer, sizeof(answer), MSG_PEEK);
	return answer.header.nlmsg_type == NLMSG_ERROR ? fail_like_device(-answer.error) : 0;
}

static int connect_to_module(struct notices *notices)
{
	int result = genl_connect(notices->socket) ?:
			     nl_socket_set_buffer_size(notices->socket, SOCKET_BYTES, 0);

	if (result)
		return fail_netlink(result);
	nl_socket_enable_msg_peek(notices->socket);
	notices->family = genl_ctrl_resolve(notices->socket, OT_NETLINK_FAMILY);
	return notices->family < 0 ? fail_like_device(ENOENT) : subscribe(notices);
}

struct notices *notices_open(void)
{
	struct notices *notices = xcalloc(1, sizeof(*notices));

	notices->socket = checked_allocation(nl_socket_alloc());
	if (connect_to_module(notices))
		notices_close(&notices);
	return notices;
}

void notices_close(struct notices **notices)
{
	if (!*notices)
		return;
	nl_socket_free((*notices)->socket);
	free((*notices)->packet);
	free((*notices)->message);
	free(*notices);
	*notices = NULL;
}

int notices_fd(const struct notices *notices)
{
	return nl_socket_get_fd(notices->socket);
}

/* The kernel is trusted to give each attribute its type. Gives OT_ATTR_TEXT. */
static const char *read_attributes(struct nlmsghdr *header, struct notice *notice)
{
	const char *text = "", *name = "";
	struct nlattr *attribute;
	int rest;

	*notice = (struct notice){ .kind = OT_NOTICE_KINDS, .probe = "", .comm = "" };
	nlmsg_for_each_attr(attribute, header, GENL_HDRLEN, rest) {
		switch (nla_type(attribute)) {
		case OT_ATTR_KIND:
			notice->kind = nla_get_u32(attribute);
			break;
		case OT_ATTR_TIME:
			notice->time = nla_get_u64(attribute);
			break;
		case OT_ATTR_PROBE:
			notice->probe = nla_get_string(attribute);
			break;
		case OT_ATTR_PROBE_FLAGS:
			notice->probe_flags = nla_get_u32(attribute);
			break;
		case OT_ATTR_TEXT:
			text = nla_get_string(attribute);
			break;
		case OT_ATTR_PID:
			notice->pid = nla_get_u32(attribute);
			break;
		case OT_ATTR_COMM:
			notice->comm = nla_get_string(attribute);
			break;
		case OT_ATTR_COUNT:
			notice->count = nla_get_u64(attribute);
			break;
		case OT_ATTR_LATENCY:
			notice->latency_ns = nla_get_u64(attribute);
			break;
		case OT_ATTR_KEY_NAME:
			name = nla_get_string(attribute);
			break;
		case OT_ATTR_KEY_VALUE:
			if (notice->nr_keys < OT_NOTICE_MAX_KEYS)
				notice->keys[notice->nr_keys++] =
					(struct notice_key){ name, nla_get_string(attribute) };
			break;
		}
	}
	return text;
}

static char *describe_slow(const struct notice *notice)
{
	char *message = xasprintf("%s in pid %u (%s)", show_duration(notice->latency_ns).text,
				  notice->pid, notice->comm);

	array_for_each(key, notice->keys, notice->nr_keys) {
		char *start __free = message;

		message = xasprintf("%s%s %s = %s", start, key == notice->keys ? ":" : ",",
				    key->name, key->value);
	}
	return message;
}

static char *describe_sender(const struct notice *notice, const char *text)
{
	return xasprintf("by pid %u (%s)%s%s", notice->pid, notice->comm, *text ? ": " : "", text);
}

static char *describe(const struct notice *notice, const char *text)
{
	struct shown count = show_count(notice->count);

	switch (notice->kind) {
	case OT_NOTICE_THROTTLED:
		return xstrdup(text);
	case OT_NOTICE_RESUMED:
		if (!*notice->comm)
			return xstrdup("its cost is within the limits again");
		return describe_sender(notice, text);
	case OT_NOTICE_FULL:
		return xasprintf("%s event%s found no room within memory_limit", count.text,
				 plural(notice->count));
	case OT_NOTICE_SLOW:
		return describe_slow(notice);
	case OT_NOTICE_DROPPED:
		if (*notice->probe)
			return xasprintf("%s notice%s above the limit of %d a second", count.text,
					 plural(notice->count), OT_NOTICE_RATE);
		return xasprintf("%s notice%s that this listener had no room for", count.text,
				 plural(notice->count));
	case OT_NOTICE_UNLOADED:
		return xstrdup("the module was unloaded");
	default:
		return describe_sender(notice, text);
	}
}

int notices_next(struct notices *notices, struct notice *notice)
{
	for (;;) {
		struct sockaddr_nl sender;
		struct nlmsghdr *header;
		const char *text;
		int size;

		free(notices->packet);
		notices->packet = NULL;
		size = nl_recv(notices->socket, &sender, &notices->packet, NULL);
		if (size <= 0)
			return !size || size == -NLE_AGAIN ? 0 : fail_netlink(size);
		header = (struct nlmsghdr *)notices->packet;
		/* A process with CAP_NET_ADMIN can send to any port; the kernel's own is 0. */
		if (sender.nl_pid || !nlmsg_ok(header, size) ||
		    header->nlmsg_type != notices->family)
			continue;
		text = read_attributes(header, notice);
		if (notice->kind >= OT_NOTICE_KINDS)
			continue;
		free(notices->message);
		notice->message = notices->message = describe(notice, text);
		return 1;
	}
}
