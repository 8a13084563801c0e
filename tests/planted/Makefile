# SPDX-License-Identifier: GPL-2.0
obj-m := planted.o

ifeq ($(KERNELRELEASE),)
all:
	$(MAKE) -C $(KDIR) M=$(CURDIR) CONFIG_DEBUG_INFO_BTF_MODULES= modules
endif
