# SPDX-License-Identifier: GPL-2.0
"""What a probe costs: oratrace beside an empty handler and beside its peers."""
