# SPDX-License-Identifier: GPL-2.0-only
"""The kernel lab: boots kernels in QEMU and runs perfvet on them."""
