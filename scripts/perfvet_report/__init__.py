# SPDX-License-Identifier: GPL-2.0-only
"""Reads result files: `result` loads one, `compare` and `fleet` judge, `*_page` word it."""
