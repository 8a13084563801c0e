# SPDX-License-Identifier: GPL-2.0
"""Builds oratrace for distribution kernels and runs it in QEMU guests."""
