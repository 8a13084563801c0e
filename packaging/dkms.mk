# SPDX-License-Identifier: GPL-2.0
# DKMS runs `make clean` at the top of its copy of the source.
clean:
	$(MAKE) -C kmod clean
