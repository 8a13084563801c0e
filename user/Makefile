# SPDX-License-Identifier: GPL-2.0
# Builds oractl. BUILD=dir moves every output; FOLDERS="util target" builds only those.

include flags.mk

FOLDERS ?= .
SOURCES := $(sort $(patsubst ./%,%,$(shell find $(FOLDERS) -name '*.c')))
object = $(1:%.c=$(BUILD)/user/%.o)
LIBRARY_OBJECTS := $(call object,$(filter-out main.c,$(SOURCES)))

.PHONY: all library clean FORCE
.DELETE_ON_ERROR:

all: $(BUILD)/oractl $(if $(filter $(ROOT)/build,$(BUILD)),oractl)
library: $(BUILD)/liboractl.a

oractl: $(BUILD)/oractl
	@install $< $@

$(BUILD)/oractl: $(call object,main.c) $(BUILD)/liboractl.a
	@echo "  LD      $(@F)"
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(USER_LIBS)

$(BUILD)/liboractl.a: $(LIBRARY_OBJECTS) $(BUILD)/user/sources
	@$(RM) $@
	@$(AR) qcs $@ $(LIBRARY_OBJECTS)

$(BUILD)/user/%.o: %.c $(BUILD)/user/flags
	@echo "  CC      user/$<"
	@mkdir -p $(@D)
	@$(CC) $(USER_CFLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -MT $@ -c -o $@ $<

# The compiler's dependency files do not list what the assembler embeds.
$(call object,$(shell grep -l EMBED_TEXT $(SOURCES) /dev/null)): \
	$(wildcard profiles profiles/* flame/*.ini */page/* store/*.sql)

# These two files change only with their text, so that new flags or a removed source rebuild.
$(BUILD)/user/flags: export TEXT = $(CC) $(USER_CFLAGS) $(CPPFLAGS) $(CFLAGS)
$(BUILD)/user/sources: export TEXT = $(SOURCES)
$(BUILD)/user/flags $(BUILD)/user/sources: FORCE
	@mkdir -p $(@D)
	@echo "$$TEXT" | cmp -s - $@ || echo "$$TEXT" >$@

clean:
	$(RM) -r oractl $(BUILD)/oractl $(BUILD)/liboractl.a $(BUILD)/user

-include $(SOURCES:%.c=$(BUILD)/user/%.d)
