# SPDX-License-Identifier: GPL-2.0-only
"""Runs the checks of verdicts/checks.c."""
import functools

import pytest
from support import BUILD, run, run_checks

PROGRAM = BUILD / "perfvet-verdicts"


@functools.cache
def can_open_events(*prefix):
    return run(*prefix, PROGRAM, "run", "calm.passes.*").returncode != 4


needs_events = pytest.mark.skipif(not can_open_events(), reason="this user may open no perf event")


def run_fixed(*arguments, prefix=(), **options):
    return run_checks(*arguments, program=(*prefix, PROGRAM), **options)


def skip_unless_usable(sandbox):
    if run(*sandbox, "true").returncode:
        pytest.skip("this user may make no namespaces")
    # Root has no privilege in a user namespace, and Debian's and Ubuntu's default asks for some.
    if not can_open_events(*sandbox):
        pytest.skip("no perf event may be opened in a user namespace")


def in_sandbox(script):
    """A prefix that first runs the script, in private mount and host name namespaces."""
    sandbox = ("unshare", "--map-root-user", "--mount", "--uts")
    skip_unless_usable(sandbox)
    return (*sandbox, "sh", "-ec", f'{script}\nexec "$@"', "sh")
