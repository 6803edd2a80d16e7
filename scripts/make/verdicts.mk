# SPDX-License-Identifier: GPL-2.0-only
# perfvet with checks whose verdicts are fixed, in place of the real ones: a program for each of
# these folders of tests/self/.

FIXED_SETS := verdicts traps
fixed_objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard tests/self/$(1)/*.c))

check-programs: $(FIXED_SETS:%=$(BUILD)/perfvet-%)

$(foreach set,$(FIXED_SETS),$(eval $(BUILD)/perfvet-$(set): $(call fixed_objects,$(set))))
$(FIXED_SETS:%=$(BUILD)/perfvet-%): $(filter-out $(BUILD)/obj/tests/%,$(OBJECTS)) $(BUILD)/sources
	$(call say,LINK,$@)
	$(Q)$(LINK)

-include $(foreach set,$(FIXED_SETS),$(patsubst %.o,%.d,$(call fixed_objects,$(set))))
