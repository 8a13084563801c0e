# SPDX-License-Identifier: GPL-2.0
# make [KDIR=headers]   kmod/oratrace.ko and user/oractl; installs nothing
# make demo             traces real workloads in a guest and prints the reports
# make test             unit tests and guest tests (PYTEST="-k name" selects)
# make test-all         the same with every test on every kernel, the debug kernel, and the fuzzers
# make bench            costs beside the peers (ROWS=waits,blockio TOOLS=floor,oratrace)
# make lint             formatters and static checks (CHECKS="format tidy" selects)
# make install          all of packaging/files, and the module through DKMS; uninstall undoes it
# make deb, make rpm    the same as a package, in build/
#
# DESTDIR=dir installs only the files, there. PREFIX is /usr.
# BUILD=dir moves the outputs of oractl and the tests; WERROR=1 makes warnings errors.

include user/flags.mk

MAKEFLAGS += --no-print-directory
# The folders' Makefiles and the harness must all see the absolute path.
MAKEOVERRIDES := $(filter-out BUILD=%,$(MAKEOVERRIDES))
export BUILD

# sudo's path on Enterprise Linux 8 lacks /usr/local.
PREFIX ?= /usr
PACKAGE = VERSION=$(VERSION) PREFIX=$(PREFIX) DESTDIR='$(DESTDIR)' scripts/package
PYTHON := /usr/bin/python3
JOBS = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

.PHONY: all module oractl unit fuzz test test-all demo bench lint man install uninstall deb rpm clean

all: module oractl

module:
	@$(MAKE) -C kmod

oractl:
	@$(MAKE) -C user

unit:
	@$(MAKE) $(JOBS) --output-sync -C tests unit

fuzz:
	@scripts/install-deps build fuzz
	@$(MAKE) $(JOBS) --output-sync -C tests fuzz

test:
	@scripts/install-deps build guest test
	@$(MAKE) unit
	@scripts/run-pytest $(PYTEST)

test-all:
	@scripts/install-deps build guest test newest-kernel debug-kernel
	@$(MAKE) unit fuzz
	@scripts/run-pytest --all-kernels $(PYTEST)

demo:
	@scripts/install-deps build guest
	@$(PYTHON) tests/demo.py

bench:
	@scripts/install-deps build guest newest-kernel
	@PYTHONPATH=tests $(PYTHON) -m bench $(ROWS:%=--rows %) $(TOOLS:%=--tools %) $(CLOCK:%=--clock %)
	@$(if $(ROWS)$(TOOLS),,$(MAKE) -C tests tables advice symbols history)
	@$(if $(ROWS)$(TOOLS),,PYTHONPATH=tests $(PYTHON) -m bench.record)

lint:
	@scripts/install-deps build guest test lint
	@PYTHONPATH=tests $(PYTHON) scripts/lint.py $(CHECKS:%=--check %) -- $(UNIT_CFLAGS)

man: oractl
	@scripts/man-pages $(BUILD)/oractl $(BUILD)/man

install:
	@$(if $(DESTDIR),,scripts/install-deps build dkms)
	@$(MAKE) $(JOBS) man
	@$(PACKAGE) install

uninstall:
	@$(PACKAGE) uninstall

deb rpm:
	@scripts/install-deps build $@
	@$(MAKE) $(JOBS) man
	@$(PACKAGE) $@

clean:
	@$(MAKE) -C user clean
	$(RM) -r $(ROOT)/build
	@$(MAKE) -C kmod clean
