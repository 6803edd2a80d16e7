# SPDX-License-Identifier: GPL-2.0-only
"""The Ansible role, over ssh to hosts in network namespaces."""
import json
import os
import sys

import pytest
from ssh_hosts import SANDBOX
from support import ROOT, report, run
from verdicts import needs_events, skip_unless_usable

pytestmark = needs_events
HOSTS = {
    # First, and alone in its batch: Ansible would give up on all the later ones.
    "down": {},
    "sound": {"perfvet_must_run": "must-run", "perfvet_waivers": "waivers"},
    "slow": {"perfvet_arguments": "counting.*.page_faults --duration 1h", "perfvet_time_limit": 2},
    "misled": {"perfvet_arguments": ["no.such.check"]},
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    skip_unless_usable(SANDBOX)
    folder = tmp_path_factory.mktemp("rollout")
    for name in ("host_vars", "remote", "perfvet-results"):
        (folder / name).mkdir()
    for name, variables in HOSTS.items():
        (folder / "host_vars" / name).write_text(json.dumps(
            {"perfvet_arguments": ["counting.*.page_faults"], **variables}))
    (folder / "must-run").write_text("counting.*\n")
    (folder / "waivers").write_text("[old]\ncheck = *\nreason = r\nexpires = 2001-01-01\n")
    (folder / "perfvet-results/down.json").write_bytes(
        (ROOT / "tests/self/results/format-1.json").read_bytes())
    settings = {"perfvet_batch": [1, 3], "perfvet_remote_parent": f"{folder}/remote",
                "ansible_python_interpreter": sys.executable, "ansible_pipelining": True,
                "ansible_ssh_transfer_method": "piped",
                "ansible_ssh_common_args": "-F /dev/null -o StrictHostKeyChecking=no",
                # Relative, since the path of a socket is short.
                "ansible_control_path": "%%h.socket"}
    process = run(*SANDBOX, sys.executable, ROOT / "tests/self/ssh_hosts.py", folder, *HOSTS, "--",
                  "ansible-playbook", "-i", "inventory", "-e", json.dumps(settings),
                  ROOT / "scripts/ansible/perfvet.yml", input="",
                  env={"PATH": os.environ["PATH"], "LC_ALL": "C.UTF-8"})
    assert process.returncode == 0, process.stdout + process.stderr
    return folder


def fetched(folder, name):
    assert not (folder / f"perfvet-results/{name}.missing").exists()
    return json.loads((folder / f"perfvet-results/{name}.json").read_text())


def test_a_sound_host_gets_its_inputs_and_returns_a_result(folder):
    result = fetched(folder, "sound")
    assert result["host"]["name"] == "sound" and result["summary"]["pass"]
    assert any("stale waiver [old]" in note for note in result["run"]["notes"])


def test_the_time_limit_ends_a_run_and_keeps_what_it_found(folder):
    result = fetched(folder, "slow")
    assert result["host"]["name"] == "slow" and result["run"]["interrupted"]


def test_hosts_without_a_result_are_recorded_with_the_cause(folder):
    assert (folder / "perfvet-results/down.missing").read_text() == "unreachable\n"
    assert "no check matches" in (folder / "perfvet-results/misled.missing").read_text()


def test_nothing_is_left_on_the_hosts(folder):
    assert not list((folder / "remote").iterdir())


def test_the_report_counts_them_and_ignores_an_old_result(folder):
    process = report("fleet", folder / "perfvet-results")
    assert process.returncode == 1 and "2 hosts in 1 group reported; 2 did not" in process.stdout
