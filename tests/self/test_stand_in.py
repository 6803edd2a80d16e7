# SPDX-License-Identifier: GPL-2.0-only
"""The CPU checks must pass on a sound stand-in PMU, and name what is wrong with a broken one."""
import os
import platform
import re
from pathlib import Path

import pytest
from manifests import symbols
from support import BUILD, PERFVET, by_id, run, run_checks
from verdicts import needs_events

STAND_IN = BUILD / "self/standin"
ZEN, INTEL = "zen4", "sapphirerapids"
MATRIX = "cpu.counts_each_class."
INTEL_FP = "fp_arith_inst_retired-"
CPUS = sorted(os.sched_getaffinity(0))

pytestmark = [
    pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86-64 host"),
    needs_events,
    pytest.mark.skipif(not Path("/proc/self/schedstat").exists(), reason="needs CONFIG_SCHED_INFO"),
]


def through(cpu, options, *arguments):
    """Returns the exit code and the result of `perfvet run` on the stand-in."""
    process, result = run_checks(*arguments, program=(STAND_IN, "--as", cpu, *options, PERFVET))
    assert "standin:" not in process.stderr
    return process.returncode, result


def verdicts(result):
    return {check["verdict"] for check in result["checks"]}


def not_passed(result):
    return {check["id"]: check["reason"] for check in result["checks"]
            if check["verdict"] != "pass"}


def measurements(result):
    return [each for check in result["checks"] for each in check["measurements"]]


def wrong_values(result):
    return [each for each in measurements(result) if not each["ok"] and not each.get("advisory")]


@pytest.fixture(scope="module", params=[ZEN, INTEL])
def sound(request):
    return through(request.param, (), "cpu.*")


def test_a_sound_pmu_passes(sound):
    code, result = sound
    assert not_passed(result) == {} and code == 0
    assert len(result["checks"]) > 70
    assert any(each.get("workload") == "fp.fma.512.f32" and each["observed"]
               for each in measurements(result))


def test_inferred_rules_agree_with_the_vendor_rules_too(sound):
    assert [each for each in measurements(sound[1]) if not each["ok"]] == []


def test_the_spurious_counts_that_passed_were_really_there(sound):
    counts = by_id(sound[1])[MATRIX + "instructions"]["measurements"]
    assert any(2 * each["observed"] > each["expected"]["min"] + each["expected"]["max"]
               for each in counts if each["expected"]["max"] is not None)


def test_a_result_says_that_it_is_from_the_stand_in(sound):
    assert "not a real CPU" in str(sound[1]["host"])
    assert not sound[1]["run"]["cpu_counters_validated"]


@pytest.mark.parametrize("cpu, event", [(ZEN, "*pack_512*"), (INTEL, "*512b_packed")])
def test_512_bits_are_checked_on_a_host_without_them(cpu, event):
    code, result = through(cpu, ["--without-avx512"], "cpu.*." + event)
    assert code == 0 and verdicts(result) == {"pass"}
    code, result = through(cpu, ["--without-avx512", "--fault", "512-twice"], MATRIX + event)
    assert code == 1 and {each["looks_like"] for each in wrong_values(result)} == {"exactly double"}


# The workloads that must be blamed, and no others; then what each wrong value must look like.
@pytest.mark.parametrize("cpu, fault, event, blamed, diagnosis", [
    (INTEL, "fma-once", INTEL_FP + "*_double", r"fp\.fma\..*f64", "exactly half"),
    (ZEN, "fma-once", "*mac_flops", r"fp\.fma\.", "exactly half"),
    (INTEL, "512-twice", INTEL_FP + "*_packed", r"fp\..*\.512\.", "exactly double"),
    (ZEN, "512-twice", "fp_ret_sse_avx_ops-all", r"fp\..*\.512\.", "exactly double"),
    (INTEL, "swap-precision", INTEL_FP + "256b_packed_single", r"fp\..*\.256\.",
     r"matches another class: counted like fp.*256\.f32"
     r"|reads zero(, and matches another class: fp.*256\.f64)?"),
    (ZEN, "swap-precision", "*mult_flops", r"fp\.mul\.\d", "exactly (half|double)"),
    (INTEL, "leak-width", INTEL_FP + "128b_packed", r"fp\..*\.256\.",
     r"matches another class: counted like fp.*\.128\..*"),
    (INTEL, "leak-width", "int_vec_retired-add_128", r"int\.add\.256\.",
     r"matches another class: counted like int\.add\.128\..*"),
    (ZEN, "leak-width", "*pack_128_uops_retired", r".*\.256\.",
     r"matches another class: counted like .*\.128\..*"),
    (INTEL, "zero", INTEL_FP + "scalar", r"fp\..*\.scalar\.", "reads zero"),
    (ZEN, "zero", "instructions", r"fp|int|branch", "reads zero"),
    (INTEL, "times-16", "branches", r"fp|int|branch", "exactly 16 times too much"),
    (ZEN, "times-16", "instructions", r"fp|int|branch", "exactly 16 times too much"),
    (INTEL, "drop", INTEL_FP + "scalar", r"fp\..*\.scalar\.", r"drops about 1 in (9|1[0-3])\d{3}"),
    (ZEN, "drop", "*mac_flops", r"fp\.fma\.", r"drops about 1 in (9|1[0-3])\d{3}"),
])
def test_a_fault_fails_with_its_diagnosis(cpu, fault, event, blamed, diagnosis):
    code, result = through(cpu, ["--fault", fault], MATRIX + event)
    assert code == 1
    measured = {each["workload"] for each in measurements(result)}
    assert {each["workload"] for each in wrong_values(result)} == {
        name for name in measured if re.match(blamed, name)}
    assert [each["looks_like"] for each in wrong_values(result)
            if not re.fullmatch(diagnosis, each["looks_like"])] == []


@pytest.mark.parametrize("cpu", [ZEN, INTEL])
def test_every_dead_counter_fails_even_if_its_rules_are_inferred(cpu):
    code, result = through(cpu, ["--fault", "zero"], MATRIX + "*", "--ops", 1024)
    assert code == 1 and verdicts(result) == {"fail"}


@pytest.mark.parametrize("cpu, fault", [(ZEN, "drop"), (INTEL, "drop"), (INTEL, "noisy")])
def test_the_allowance_for_interrupts_hides_no_small_error(cpu, fault):
    code, result = through(cpu, ["--fault", fault], MATRIX + "instructions")
    assert code == 1 and verdicts(result) == {"fail"}


def test_an_inferred_weight_is_reported_but_fails_nothing():
    code, result = through(ZEN, ["--fault", "sqrt-twice"], "cpu.*by_type-vector_all")
    assert code == 0
    assert {each["workload"].split(".")[1] for each in measurements(result)
            if not each["ok"]} == {"sqrt"}


@pytest.mark.parametrize("options, check", [
    (["--fault", "saturate"], "grows_with_the_work"),
    (["--fault", "drop", "--on-member", 4], "same_in_a_full_group"),
])
def test_each_check_catches_what_the_matrix_cannot(options, check):
    event = "fp_ops_retired_by_type-vector_mac"
    code, result = through(ZEN, options, "cpu.*." + event)
    assert code == 1 and set(not_passed(result)) == {f"cpu.{check}.{event}"}


@pytest.mark.skipif(len(CPUS) < 2, reason="needs two CPUs")
@pytest.mark.parametrize("cpu, event", [
    (INTEL, INTEL_FP + "scalar_double"),
    (ZEN, "fp_ops_retired_by_type-vector_mac"),  # Inferred: only the other CPU can show it wrong.
])
@pytest.mark.parametrize("bad", [0, -1])
def test_the_one_wrong_cpu_is_named(cpu, event, bad):
    code, result = through(cpu, ["--fault", "drop", "--on-cpu", CPUS[bad]], MATRIX + event,
                           "--cpus", "all" if len(CPUS) <= 4 else f"{CPUS[0]},{CPUS[-1]}")
    assert code == 1 and {each["cpu"] for each in wrong_values(result)} == {CPUS[bad]}
    assert all(each["looks_like"].startswith(f"differs on one CPU ({CPUS[bad]})")
               for each in wrong_values(result))


@pytest.mark.parametrize("cpu", [ZEN, INTEL])
def test_generic_checks_run_over_the_models_meters(cpu):
    checks = ("reads_the_work_done", "counts_only_while_enabled", "reset_clears_the_count")
    arguments = [f"counting.{check}.{meter}" for check in checks for meter in ("fp", "packed_int")]
    code, result = through(cpu, (), *arguments)
    assert code == 0 and verdicts(result) == {"pass"}
    code, result = through(cpu, ["--fault", "times-16"], *arguments)
    assert code == 1 and verdicts(result) == {"fail"}


@pytest.mark.parametrize("cpu", [ZEN, INTEL])
def test_multiplexing_passes_beside_the_nmi_watchdog(cpu):
    code, result = through(cpu, (), "multiplex.*", "--exclude", "*.user_page_*")
    assert code == 0 and list(not_passed(result)) == [
        "multiplex.exclusive_event_runs_alone.instructions"]


def test_nothing_of_the_stand_in_ships():
    ours = {"vendor_find", "fault_find", "translate", "pmu_settle", "ZydisDecoderInit"}
    assert ours & symbols(STAND_IN).keys() and not ours & symbols(PERFVET).keys()
    assert b"Stand-in for" not in PERFVET.read_bytes()


@pytest.mark.parametrize("options, cause", [
    (("--as", "pentium", PERFVET), "unknown CPU 'pentium'"),
    (("--as", ZEN, "--fault", "gremlins", PERFVET), "unknown fault 'gremlins'"),
    (("--as", ZEN, __file__), "not a static x86-64 program"),
    (("--as", ZEN), "usage"),
])
def test_bad_usage_names_the_cause(options, cause):
    process = run(STAND_IN, *options)
    assert process.returncode == 99 and cause in process.stderr


@pytest.mark.parametrize("options, finding", [
    ((), "ok"), (("--fault", "zero"), "opens, but counts nothing")])
def test_doctor_tells_a_dead_pmu_from_a_sound_one(options, finding):
    process = run(STAND_IN, "--as", ZEN, *options, PERFVET, "doctor")
    assert re.search(f"^instructions +{finding}$", process.stdout, re.M), process.stdout
