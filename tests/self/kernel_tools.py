# SPDX-License-Identifier: GPL-2.0-only
"""The kernel's own readers and runners of tests: from KDIR, or from its source package."""
import os
from pathlib import Path

from perfvet_lab.host import cached, identity
from support import run

FILES = ("tools/testing/kunit/kunit_parser.py", "tools/testing/kunit/kunit_printer.py",
         "tools/testing/selftests/run_kselftest.sh", "tools/testing/selftests/kselftest/runner.sh",
         "tools/testing/selftests/kselftest/prefix.pl")


def kernel_testing_folder():
    if os.environ.get("KDIR"):
        return Path(os.environ["KDIR"], "tools/testing")
    tarball = run("sh", "-c", "ls /usr/src/linux-source-*.tar.* | sort -V").stdout.split()[-1]

    def unpack(folder):
        run("tar", "-xf", tarball, "-C", folder, "--strip-components=1", "--wildcards",
            "--no-wildcards-match-slash", *(f"*/{name}" for name in FILES), check=True)

    return cached(f"test-tools-{identity(Path(tarball))}", unpack) / "tools/testing"
