# SPDX-License-Identifier: GPL-2.0-only
# The explorer.

# The assembler embeds it, out of the compiler's sight.
$(BUILD)/obj/harness/explore/emit_program.o: harness/explore/program.template

# perfvet with one more command.
check-programs: $(BUILD)/self/shrinker

$(BUILD)/self/shrinker: tests/self/shrinker/shrinker.c $(OBJECTS)
	$(call say,LINK,$@)
	@mkdir -p $(@D)
	$(Q)$(LINK) $(PROJECT_CPPFLAGS) $(PROJECT_CFLAGS) $<
