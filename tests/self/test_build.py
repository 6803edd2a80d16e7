# SPDX-License-Identifier: GPL-2.0-only
"""The build: what it says when something is missing, and that it is clean with clang too."""
import os
import shutil

import pytest
from support import BUILD, PERFVET, ROOT, run


def make(*arguments, **options):
    return run("make", "--no-print-directory", "-C", ROOT, *arguments, **options)


def test_the_program_is_static():
    assert "INTERP" not in run("readelf", "--program-headers", PERFVET, check=True).stdout


def test_clang_builds_it_without_a_warning_and_a_second_make_does_nothing():
    arguments = (f"BUILD={BUILD.name}/clang", "CC=clang", "CFLAGS=-O0 -Werror")
    first = make(*arguments)
    assert (first.returncode, "warning" in first.stderr) == (0, False), first.stderr
    assert make(*arguments).stdout == ""
    assert run(BUILD / "clang/perfvet", "list").stdout == run(PERFVET, "list").stdout


def test_a_missing_library_is_named_with_its_packages(tmp_path):
    compiler = tmp_path / "cc"
    compiler.write_text('#!/bin/sh\n[ "$1" = -print-file-name=libpfm.a ] || exec gcc "$@"\n')
    compiler.chmod(0o755)
    process = make(f"BUILD={tmp_path}/build", f"CC={compiler}")
    assert process.returncode != 0
    assert "missing libpfm.a: install libpfm4-dev (Fedora: libpfm-static)" in process.stderr


@pytest.fixture
def tree(tmp_path):
    """As much of a kernel tree as the build takes."""
    tree = tmp_path / "linux"
    shutil.copytree(BUILD / "kernel-headers", tree / "tools/testing/selftests")
    shutil.copytree(BUILD / "kernel-headers/linux", tree / "tools/include/uapi/linux")
    return tree


def take_headers(tree, destination):
    return make(f"BUILD={destination}", f"KDIR={tree}", f"{destination}/kernel-headers/ready",
                env={**os.environ, "PERFVET_CACHE": "/nowhere"})


def test_kdir_supplies_the_harness(tree, tmp_path):
    with open(tree / "tools/testing/selftests/kselftest_harness.h", "a") as header:
        header.write("/* from this tree */\n")
    assert take_headers(tree, tmp_path / "build").returncode == 0
    assert "from this tree" in (tmp_path / "build/kernel-headers/kselftest_harness.h").read_text()


def test_an_old_harness_is_refused(tree, tmp_path):
    (tree / "tools/testing/selftests/kselftest_harness.h").write_text("#define TEST(name)\n")
    assert "too old" in take_headers(tree, tmp_path / "build").stderr


def test_a_kdir_that_is_no_kernel_tree_is_refused(tmp_path):
    assert "is not a kernel source tree" in take_headers(tmp_path, tmp_path / "build").stderr
