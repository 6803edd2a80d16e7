# SPDX-License-Identifier: GPL-2.0-only
"""docs/coverage-of-the-interface.md agrees with the checks and with the kernel's header."""
import fnmatch
import re

import pytest
from support import BUILD, ROOT, perfvet

PAGE = (ROOT / "docs/coverage-of-the-interface.md").read_text()
QUOTED = set(re.findall(r"`([^`]+)`", PAGE))


def test_every_check_that_it_names_exists():
    checks = {name.rpartition(".")[0] for name in perfvet("list").stdout.split()}
    named = [word for word in QUOTED if re.fullmatch(r"[a-z_]+\.[a-z0-9_*]+", word)]
    assert len(named) > 100
    assert [name for name in named if not fnmatch.filter(checks, name)] == []


def test_it_names_every_part_of_the_header():
    header = (BUILD / "kernel-headers/linux/perf_event.h").read_text()
    if "config4" in header or "defer_callchain" in header:
        pytest.skip("built with a newer header than the page is kept for")
    attr = re.search(r"^struct perf_event_attr \{(.*?)^\};", header, re.DOTALL | re.MULTILINE)[1]
    attr = re.sub(r"/\*.*?\*/", "", attr, flags=re.DOTALL)
    parts = {*re.findall(r"\b([a-z]\w+)\s*(?::\s*\d+\s*)?[,;]", attr),
             *re.findall(r"(PERF_(?:SAMPLE|FORMAT)_\w+)\s*= 1U << \d", header),
             *re.findall(r"(PERF_RECORD_(?!KSYMBOL_)\w+)\s*= \d", header),
             *re.findall(r"#define (PERF_(?:EVENT_IOC|FLAG)_\w+)", header)}
    assert len(parts) > 100
    assert {part for part in parts - QUOTED if not part.endswith("_MAX")} == set()
