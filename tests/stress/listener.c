// SPDX-License-Identifier: GPL-2.0
/* The module's netlink family, without a library. */
#include <sys/socket.h>

#include "oratrace/notices.h"
#include "stress.h"

static __thread union {
	struct nlmsghdr header;
	char bytes[8192];
} answer;

/* The kernel answers inside send(). Notices can come before the answer. */
static int ask(int listener, const struct message *request)
{
	const struct nlmsgerr *verdict = NLMSG_DATA(&answer.header);

	if (send(listener, request, request->header.nlmsg_len, 0) < 0)
		return -1;
	do
		if (recv(listener, &answer, sizeof(answer), MSG_DONTWAIT) < 0)
			return -1;
	while (answer.header.nlmsg_type > GENL_ID_CTRL);
	errno = answer.header.nlmsg_type == NLMSG_ERROR ? -verdict->error : 0;
	return errno ? -1 : 0;
}

static int find_family(int listener)
{
	const struct nlattr name = { NLA_HDRLEN + sizeof(OT_NETLINK_FAMILY),
				     CTRL_ATTR_FAMILY_NAME };
	struct message request = { { .nlmsg_len = NLMSG_LENGTH(GENL_HDRLEN + name.nla_len),
				     .nlmsg_type = GENL_ID_CTRL,
				     .nlmsg_flags = NLM_F_REQUEST },
				   { .cmd = CTRL_CMD_GETFAMILY },
				   "" };
	const char *at = (const char *)NLMSG_DATA(&answer.header) + GENL_HDRLEN;

	memcpy(request.attributes, &name, sizeof(name));
	strcpy(request.attributes + NLA_HDRLEN, OT_NETLINK_FAMILY);
	if (ask(listener, &request))
		return -1;
	while (((const struct nlattr *)at)->nla_type != CTRL_ATTR_FAMILY_ID)
		at += NLA_ALIGN(((const struct nlattr *)at)->nla_len);
	return *(const u16 *)(at + NLA_HDRLEN);
}

int open_listener(struct message *request)
{
	int listener = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_GENERIC);
	int family = listener < 0 ? -1 : find_family(listener);

	*request = (struct message){ { .nlmsg_len = NLMSG_LENGTH(GENL_HDRLEN),
				       .nlmsg_type = family,
				       .nlmsg_flags = NLM_F_REQUEST | NLM_F_ACK },
				     { .cmd = OT_NETLINK_SUBSCRIBE, .version = OT_NETLINK_VERSION },
				     "" };
	if (family >= 0 && !ask(listener, request))
		return listener;
	if (listener >= 0)
		close(listener);
	return -1;
}

long drain(int listener)
{
	long count = 0;

	while (recv(listener, &answer, sizeof(answer), MSG_DONTWAIT) > 0)
		count++;
	return count;
}
