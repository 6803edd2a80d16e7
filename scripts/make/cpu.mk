# SPDX-License-Identifier: GPL-2.0-only
# The CPU models.

# The assembler embeds them, out of the compiler's sight.
$(BUILD)/obj/harness/cpu/model_list.o: $(wildcard harness/cpu/models/*.model)
