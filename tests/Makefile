# SPDX-License-Identifier: GPL-2.0
# unit        builds and runs every unit test; unit-NAME does so for unit/test_NAME.c alone
# fuzz        runs every libFuzzer target; fuzz-NAME runs fuzz/NAME.c alone (FUZZ="-seed=2 ...")
# programs    builds what the guests run: the workloads and the Oracle stand-in
# tables      measures the memory of the module's tables against the targets
# advice      measures the error, memory and time of the cache advice against the targets
# symbols     measures the time and memory of naming stacks against the targets
# history     measures oractl history over a day of recordings, and over ten times as much
# BUILD=dir moves every output.

include ../user/flags.mk

SANITIZED_CFLAGS := -O1 -g -fno-omit-frame-pointer -fsanitize=address,undefined \
	-fno-sanitize-recover=all
SANITIZED_LIBRARY := $(BUILD)/sanitized/liboractl.a
UNIT_TESTS := $(patsubst unit/test_%.c,unit-%,$(wildcard unit/test_*.c))
FUZZ_CC := clang-22
FUZZ_CFLAGS := $(SANITIZED_CFLAGS) -fsanitize=fuzzer-no-link
FUZZ_LIBRARY := $(BUILD)/fuzz/liboractl.a
FUZZERS := $(patsubst fuzz/%.c,fuzz-%,$(wildcard fuzz/*.c))
WORKLOADS := $(addprefix $(BUILD)/,$(basename $(wildcard workloads/*.c workloads/*.cc))) \
	$(BUILD)/workloads/stress
STRESS_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard stress/*.c))

# A line "// build: FLAGS" in a workload adds compiler flags and libraries.
WORKLOAD_FLAGS = -O2 -g -pthread -D_GNU_SOURCE $(WARNINGS) -I$(ROOT)/include -MMD -MP -MT $@ \
	-MF $(BUILD)/workloads/.$*.d -o $@ $< $(shell sed -n 's|^// build: ||p' $<)

.PHONY: programs workloads standin agent unit fuzz tables advice symbols history $(UNIT_TESTS) \
	$(FUZZERS) FORCE
.DELETE_ON_ERROR:

programs: workloads standin
workloads: $(WORKLOADS)
agent: $(BUILD)/agent
unit: $(UNIT_TESTS)
fuzz: $(FUZZERS)

standin:
	@$(MAKE) -C standin O=$(BUILD)/standin

$(UNIT_TESTS): unit-%: $(BUILD)/unit/test_%
	@cd $(ROOT) && $<

$(BUILD)/unit/%: unit/%.c $(SANITIZED_LIBRARY)
	@echo "  CC      tests/$<"
	@mkdir -p $(@D)
	@$(CC) $(UNIT_CFLAGS) $(SANITIZED_CFLAGS) -MMD -MP -MT $@ -o $@ $< $(SANITIZED_LIBRARY) \
		$(USER_LIBS) -lcmocka

# Each run starts from the seeds alone. An input that fails is kept as $(BUILD)/fuzz/NAME-crash-*.
fuzz-profile: SEEDS = $(ROOT)/user/profiles
$(FUZZERS): fuzz-%: $(BUILD)/fuzz/%
	@$(RM) -r $<.corpus && mkdir $<.corpus
	@CMOCKA_TEST_ABORT=1 $< -seed=1 -runs=$(shell sed -n 's|^// runs: ||p' fuzz/$*.c) \
		-timeout=30 -artifact_prefix=$<- $(FUZZ) $<.corpus $(SEEDS) $(wildcard fuzz/seeds/$*) \
		2>$<.log || { tail -n 60 $<.log; exit 1; }
	@echo "  FUZZ    $*: $$(grep DONE $<.log)"

$(FUZZERS:fuzz-%=$(BUILD)/fuzz/%): $(BUILD)/%: %.c $(FUZZ_LIBRARY)
	@echo "  CC      tests/$<"
	@$(FUZZ_CC) $(UNIT_CFLAGS) $(FUZZ_CFLAGS) -fsanitize=fuzzer -MMD -MP -MT $@ -o $@ $< \
		$(FUZZ_LIBRARY) $(USER_LIBS) -lcmocka

$(FUZZ_LIBRARY): FORCE
	@$(MAKE) -C ../user library BUILD=$(@D) CC=$(FUZZ_CC) CFLAGS="$(FUZZ_CFLAGS)"

tables advice symbols: %: $(BUILD)/bench/%
	@$<

history:
	@BUILD=$(BUILD) /usr/bin/python3 -m bench.history

$(addprefix $(BUILD)/bench/,advice symbols incident): $(BUILD)/%: %.c $(BUILD)/liboractl.a
	@mkdir -p $(@D)
	@$(CC) $(UNIT_CFLAGS) -O2 -MMD -MP -o $@ $< $(BUILD)/liboractl.a $(USER_LIBS)

$(BUILD)/liboractl.a: FORCE
	@$(MAKE) -C ../user library BUILD=$(BUILD)

$(BUILD)/bench/tables: bench/tables.c
	@echo "  CC      tests/$<"
	@mkdir -p $(@D)
	@$(CC) $(UNIT_CFLAGS) -O2 -MMD -MP -MT $@ -o $@ $<

$(SANITIZED_LIBRARY): FORCE
	@$(MAKE) -C ../user library BUILD=$(@D) CFLAGS="$(SANITIZED_CFLAGS)"

$(BUILD)/workloads/%: workloads/%.c
	@echo "  CC      tests/$<"
	@mkdir -p $(@D)
	@$(CC) $(WORKLOAD_FLAGS)

$(BUILD)/workloads/%: workloads/%.cc
	@echo "  CXX     tests/$<"
	@mkdir -p $(@D)
	@$(CXX) $(WORKLOAD_FLAGS)

$(BUILD)/workloads/stress: $(STRESS_OBJECTS)
	@mkdir -p $(@D)
	@$(CC) -static -pthread -o $@ $^

$(BUILD)/stress/%.o: stress/%.c
	@echo "  CC      tests/$<"
	@mkdir -p $(@D)
	@$(CC) $(UNIT_CFLAGS) -O1 -MMD -MP -MT $@ -c -o $@ $<

$(BUILD)/agent: harness/agent.c
	@echo "  CC      tests/$<"
	@mkdir -p $(@D)
	@$(CC) -O2 -D_GNU_SOURCE $(WARNINGS) -o $@ $<

-include $(wildcard $(BUILD)/unit/*.d $(BUILD)/bench/*.d \
	$(BUILD)/fuzz/*.d $(BUILD)/stress/*.d $(BUILD)/workloads/.*.d)
