# SPDX-License-Identifier: GPL-2.0-only
"""Puts scripts/ on the path, so that tests can import the Python packages, and orders the tests."""
import sys

from support import ROOT

sys.path.insert(0, str(ROOT / "scripts"))


def pytest_collection_modifyitems(items):
    """The longest file starts first, so that the other workers do not finish long before it."""
    items.sort(key=lambda item: item.path.name != "test_lab_guests.py")
