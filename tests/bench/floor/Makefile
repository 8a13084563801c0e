# SPDX-License-Identifier: GPL-2.0
obj-m := floor.o
ccflags-remove-y := $(CC_FLAGS_FTRACE)

ifeq ($(KERNELRELEASE),)
all:
	$(MAKE) -C $(KDIR) M=$(CURDIR) CONFIG_DEBUG_INFO_BTF_MODULES= modules
endif
