# SPDX-License-Identifier: GPL-2.0-only
"""Puts scripts/ on the path, so that tests can import the Python packages."""
import sys

from support import ROOT

sys.path.insert(0, str(ROOT / "scripts"))
