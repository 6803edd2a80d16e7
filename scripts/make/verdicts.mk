# SPDX-License-Identifier: GPL-2.0-only
# perfvet with checks whose verdicts are fixed, in place of the real ones.

VERDICTS_OBJECT := $(BUILD)/obj/tests/self/verdicts/checks.o

check-programs: $(BUILD)/perfvet-verdicts

$(BUILD)/perfvet-verdicts: $(filter-out $(BUILD)/obj/tests/%,$(OBJECTS)) $(VERDICTS_OBJECT)
	$(call say,LINK,$@)
	$(Q)$(LINK)

-include $(VERDICTS_OBJECT:.o=.d)
