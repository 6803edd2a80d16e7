# SPDX-License-Identifier: GPL-2.0-only
"""perfvet-report compare."""
import pytest
from made_up_results import check, result, value, write
from perfvet_report.compare import Kind, compare
from support import report

ID = "area.expectation.meter"


def pair(folder, old, new, **changes):
    return (write(folder / "old.json", result("a", old)),
            write(folder / "new.json", result("a", new, **changes)))


@pytest.mark.parametrize("before, after, kind, regression", [
    ("pass", "pass", None, False), ("skip", "skip", None, False), ("known", "known", None, False),
    ("skip", None, None, False), (None, "skip", None, False),
    ("pass", "fail", Kind.NEW_FAILURE, True), ("pass", "error", Kind.NEW_FAILURE, True),
    ("known", "fail", Kind.NEW_FAILURE, True), ("skip", "fail", Kind.NEW_FAILURE, True),
    (None, "fail", Kind.NEW_FAILURE, True), ("pass", "known", Kind.NEWLY_KNOWN, True),
    ("pass", "skip", Kind.LOST_COVERAGE, True), ("pass", None, Kind.LOST_COVERAGE, True),
    ("fail", "skip", Kind.LOST_COVERAGE, True), ("fail", "pass", Kind.FIXED, False),
    ("known", "pass", Kind.FIXED, False), ("fail", "fail", Kind.STILL_FAILING, False),
    ("skip", "pass", Kind.NEW_COVERAGE, False), ("fail", "known", Kind.OTHER, False),
    ("skip", "known", Kind.OTHER, False),
])
def test_each_change_of_verdict(tmp_path, before, after, kind, regression):
    old, new = ([check(ID, verdict)] if verdict else [] for verdict in (before, after))
    comparison = compare(*pair(tmp_path, old, new), 0.5)
    assert [change.kind for change in comparison.changes] == ([kind] if kind else [])
    assert bool(comparison.regressions) == regression


def test_a_regression_shows_values_and_hosts_and_exits_1(tmp_path):
    old, new = pair(tmp_path, [check(ID)], [check(ID, "known", value(41), known="some-defect")],
                    kernel="6.13.0")
    forward, back = report("compare", old, new), report("compare", new, old)
    assert forward.returncode == 1
    lines = [line.split() for line in forward.stdout.splitlines()]
    assert [ID, "count", "100", "41"] in lines
    assert ["kernel.release", "6.12.0", "6.13.0"] in lines
    assert "pass to known (some-defect)" in forward.stdout
    assert back.returncode == 0 and "Fixed" in back.stdout and "NO REGRESSION" in back.stdout


def test_an_old_failure_hides_no_new_one(tmp_path):
    old = [check(ID, "fail", value(0, what="count of task 17"), value(what="time"))]
    same = [check(ID, "fail", value(0, what="count of task 99"), value(what="time"))]
    worse = [check(ID, "fail", value(0, what="count of task 17"), value(7, what="time"))]
    assert not compare(*pair(tmp_path, old, same), 0.5).regressions
    assert compare(*pair(tmp_path, old, worse), 0.5).regressions


def test_a_new_kernel_warning_is_a_regression(tmp_path):
    process = report("compare", *pair(tmp_path, [check(ID)], [check(ID)], problems=["WARNING: x"]))
    assert process.returncode == 1 and "WARNING: x" in process.stdout


@pytest.mark.parametrize("old, new, drifts", [
    (value(1001, 1000, 1020), value(1019, 1000, 1020), True),
    (value(1001, 1000, 1020), value(1005, 1000, 1020), False),
    (value(1001, 1000, 1020), value(5019, 5000, 5020), False),
    (value(1000, 1, None), value(9000, 1, None), False),
    (value(1000, 1, None, workload="w"), value(9000, 1, None, workload="w"), True),
    (value(1000, 1, None, workload="w"), value(1300, 1, None, workload="w"), False),
])
def test_drift_is_shown_and_is_no_regression(tmp_path, old, new, drifts):
    process = report("compare", *pair(tmp_path, [check(ID, "pass", old)], [check(ID, "pass", new)]))
    assert process.returncode == 0
    assert (f"{new['observed']:,}" in process.stdout) == drifts


@pytest.fixture
def folders(tmp_path):
    for side in ("old", "new"):
        for name in "abc":
            write(tmp_path / side / f"{name}.json", result(name, [check(ID)]))
    return tmp_path / "old", tmp_path / "new"


def test_folders_pair_by_file_name_then_by_host_name(folders):
    old, new = folders
    (new / "b.json").rename(new / "b-tuesday.json")
    assert report("compare", old, new).returncode == 0
    write(new / "b-tuesday.json", result("b", [check(ID, "fail")]))
    write(new / "c.json", result("c", [check(ID, "fail")]))
    process = report("compare", old, new)
    assert process.returncode == 1 and "on b-tuesday, c" in process.stdout


def test_a_host_that_went_silent_is_a_regression(folders):
    old, new = folders
    (new / "a.json").unlink()
    (new / "b.missing").write_text("unreachable")
    assert compare(old, new, 0.5).lost_hosts == {"a": "no result", "b": "unreachable"}
    assert report("compare", old, new).returncode == 1


def test_a_new_host_matters_only_if_it_fails(folders):
    old, new = folders
    write(new / "d.json", result("d", [check(ID)]))
    assert report("compare", old, new).returncode == 0
    write(new / "d.json", result("d", [check(ID, "fail")]))
    assert report("compare", old, new).returncode == 1


def test_a_corrupt_file_is_named_and_the_rest_compared(folders):
    old, new = folders
    (new / "a.json").write_text("{")
    process = report("compare", old, new)
    assert process.returncode == 2
    assert "a.json: truncated" in process.stdout and "2 hosts" in process.stdout


def test_unrelated_inputs_are_refused(folders, tmp_path):
    write(tmp_path / "other/z.json", result("z", [check(ID)]))
    for other, cause in ((tmp_path / "other", "in common"), (folders[1] / "a.json", "two files"),
                         (tmp_path / "nothing", "no such file")):
        process = report("compare", folders[0], other)
        assert process.returncode == 2 and cause in process.stderr
