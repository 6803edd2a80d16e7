# SPDX-License-Identifier: GPL-2.0-only
# The tests of perfvet itself. Other fragments add what they need as prerequisites of
# check-programs.

.PHONY: check check-programs

check-programs: $(BUILD)/perfvet

check: check-programs ## run the self-tests; PYTEST_ARGS go to pytest
	@scripts/deps.sh verify check
	env -u MAKEFLAGS -u MAKELEVEL $(PYTHON) -m pytest $(PYTEST_ARGS)

check-programs: $(BUILD)/deny

$(BUILD)/deny: tests/self/deny/deny.c $(BUILD)/flags
	$(call say,CC,$<)
	$(Q)$(COMPILE) -no-pie $< -o $@
