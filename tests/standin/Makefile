# SPDX-License-Identifier: GPL-2.0
# Builds $(O)/VERSION/bin/oracle for each version, and the launcher $(O)/standin.
O ?= ../../build/standin
VERSIONS := 11.2 12.1 19c 23ai unknown alien

FLAGS := -std=gnu11 -D_GNU_SOURCE -Wall -Wextra -Werror
# Above -O1 the compiler mixes other instructions into the prologue and drops frames.
ORACLE_FLAGS := -O1 -fno-omit-frame-pointer -fno-shrink-wrap -fcf-protection=none \
	-ffixed-r13 -fno-stack-protector -fno-pie -no-pie -Wl,-E -pthread
# session.c comes last, so that its ksupga_ ends at the thread pointer.
ORACLE := $(addprefix oracle/,main.c workload.c cache.c io.c wait.c session.c)
LAUNCHER := $(wildcard launcher/*.c)

all: $(O)/standin $(VERSIONS:%=$(O)/%/bin/oracle)

$(O)/%/bin/oracle: $(ORACLE) $(wildcard *.h oracle/*.h) Makefile
	@mkdir -p $(@D)
	$(CC) $(FLAGS) $(ORACLE_FLAGS) -DVERSION_$(subst .,_,$*) -o $@ $(ORACLE) -laio

$(O)/standin: $(LAUNCHER) $(wildcard *.h launcher/*.h) Makefile
	@mkdir -p $(@D)
	$(CC) $(FLAGS) -O2 -o $@ $(LAUNCHER)

.PHONY: all
