# SPDX-License-Identifier: GPL-2.0
# How user-space code is compiled: shared by oractl, the tests and the linters.

ROOT := $(abspath $(dir $(lastword $(MAKEFILE_LIST)))..)
override BUILD := $(abspath $(or $(BUILD),$(ROOT)/build))
VERSION := $(shell sed -n 's/^PACKAGE_VERSION="\(.*\)"/\1/p' $(ROOT)/dkms.conf)

CFLAGS ?= -O2 -g -D_FORTIFY_SOURCE=2 -fstack-protector-strong
WARNINGS := -Wall -Wextra $(if $(filter 1,$(WERROR)),-Werror)

LIBRARIES := libelf libdw smartcols inih capstone zlib sqlite3 ncursesw libnl-genl-3.0
USER_CFLAGS = -std=gnu11 -D_GNU_SOURCE -DORATRACE_VERSION='"$(VERSION)"' -pthread \
	-I$(ROOT)/user -I$(ROOT)/include $(WARNINGS) -Wshadow -Wmissing-prototypes \
	$(patsubst -I%,-isystem %,$(shell pkg-config --cflags-only-I $(LIBRARIES)))
USER_LIBS = -pthread -Wl,--as-needed $(shell pkg-config --libs $(LIBRARIES)) -lm -ldl
UNIT_CFLAGS = $(USER_CFLAGS) -I$(ROOT)/kmod -I$(ROOT)/tests/unit
