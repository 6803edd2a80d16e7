# SPDX-License-Identifier: GPL-2.0-only
"""`perfvet workload`, as a user meets it."""
import json
import os
import resource

import pytest
from support import PERFVET, perfvet


def usage_of(*arguments):
    command = [str(word) for word in (PERFVET, "workload", *arguments)]
    _, status, usage = os.wait4(os.posix_spawn(PERFVET, command, os.environ), 0)
    assert status == 0
    return usage


def test_every_workload_runs_or_names_what_it_needs():
    for line in perfvet("workload", "--list").stdout.splitlines():
        process = perfvet("workload", line.split()[0], "--ops", 1001, "--threads", 2)
        assert process.returncode == (4 if "lacks" in line else 0), line + process.stderr
        assert process.stdout == ""


def test_list_and_manifest_take_a_pattern():
    assert perfvet("workload", "--list", "marked.*").stdout.split() == [
        f"marked.call.{slot}" for slot in range(4)]
    manifest = json.loads(perfvet("workload", "--manifest", "branch.call", "--ops", "1e15").stdout)
    assert manifest["operations"] == manifest["branches"]["call"] == 10**15


def test_each_thread_takes_its_own_page_faults():
    few, many = (usage_of("page.fault", "--ops", n, "--threads", 3).ru_minflt for n in (0, 20000))
    # Start-up takes a few more or fewer faults as addresses are randomised.
    assert abs(many - few - 3 * 20000) < 50


def test_page_faults_need_little_memory():
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (64 << 20, 64 << 20))

    assert perfvet("workload", "page.fault", "--ops", 50000, preexec_fn=limit).returncode == 0


@pytest.mark.parametrize("arguments, cause", [
    ((), "which workload"),
    (("fp.add",), "unknown workload 'fp.add'"),
    (("--list", "nothing.*"), "no workload matches 'nothing.*'"),
    (("page.fault", "system.call"), "unexpected argument 'system.call'"),
    (("page.fault", "--ops", "-1"), "--ops"),
    (("page.fault", "--ops", "1e16"), "--ops"),
    (("page.fault", "--threads", "0"), "--threads"),
    (("--list", "--manifest"), "exclude each other"),
])
def test_bad_usage_names_the_cause(arguments, cause):
    process = perfvet("workload", *arguments)
    assert process.returncode == 2 and cause in process.stderr
