// SPDX-License-Identifier: GPL-2.0
// build: -I/usr/include/libnl3 -lnl-genl-3 -lnl-3
/*
 * eavesdropper PORT: binds that netlink port (0 for any), joins every multicast group that it may
 * and asks for the module's notices. It prints the answer, and at the end of its input how many
 * notices it got.
 */
#include <netlink/genl/ctrl.h>
#include <netlink/genl/genl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "oratrace/notices.h"

#define GROUPS 256

int main(int argc, char **argv)
{
	struct nl_sock *socket = nl_socket_alloc();
	int family, notices = 0;
	struct {
		struct nlmsghdr header;
		int error;
	} message = { 0 };

	if (argc != 2)
		return 2;
	nl_socket_set_local_port(socket, strtoul(argv[1], NULL, 10));
	family = genl_connect(socket) ?: genl_ctrl_resolve(socket, OT_NETLINK_FAMILY);
	if (family < 0) {
		nl_perror(family, "eavesdropper");
		return 1;
	}
	genl_send_simple(socket, family, OT_NETLINK_SUBSCRIBE, OT_NETLINK_VERSION, 0);
	recv(nl_socket_get_fd(socket), &message, sizeof(message), 0);
	for (int group = 1; group < GROUPS; group++)
		nl_socket_add_membership(socket, group);
	puts(strerror(-message.error));
	fflush(stdout);
	while (getchar() != EOF)
		continue;
	while (recv(nl_socket_get_fd(socket), &message, sizeof(message), MSG_DONTWAIT) > 0)
		notices += message.header.nlmsg_type == family;
	printf("%d\n", notices);
	return 0;
}
