# SPDX-License-Identifier: GPL-2.0
"""Options must be here: pytest's parallel workers read no deeper conftest.py before they start."""


def pytest_addoption(parser):
    parser.addoption("--all-kernels", action="store_true",
                     help="run every test, whatever its marks, on every kernel")
    parser.addoption("--stress-percent", type=int, default=100,
                     help="how much of each full count to run on the debug kernel")
