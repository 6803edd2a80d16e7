# SPDX-License-Identifier: GPL-2.0-only
# Speed and memory, each as a ratio beside a peer in the same run.

.PHONY: bench

BENCHES ?= $(basename $(notdir $(shell grep -l '^\#!' scripts/bench/*.py)))

bench: $(BUILD)/perfvet ## measure speed and memory on an idle machine; BENCHES picks some
	@scripts/deps.sh verify bench
	@missed=; for name in $(BENCHES); do \
		printf '\n== %s\n' $$name; scripts/bench/$$name.py || missed="$$missed $$name"; \
	done; [ -z "$$missed" ] || { echo "Missed a target:$$missed"; exit 1; }
