# SPDX-License-Identifier: GPL-2.0-only
# Checks the event lists, and packs them into one C file.

table-sources := $(sort $(wildcard $(srctree)/arch/*/events/*.h)) \
		 $(sort $(wildcard $(srctree)/arch/*/events/*/*.h)) \
		 $(sort $(wildcard $(srctree)/arch/*/models.h))
table-packer := $(addprefix $(srctree)/tools/scripts/,read_lists.awk pack_tables.awk)

library-objects += $(O)/obj/table_data.o

# The folders are prerequisites so that removing a list counts as a change.
$(O)/generated/table_data.c: $(table-packer) $(table-sources) \
			     $(sort $(dir $(filter-out %/models.h,$(table-sources))))
	$(call say,GEN)
	@mkdir -p $(@D)
	$(Q)LC_ALL=C awk $(addprefix -f ,$(table-packer)) $(table-sources) > $@

$(O)/obj/table_data.o: $(O)/generated/table_data.c
	$(call say,CC)
	@mkdir -p $(@D)
	$(Q)$(CC) $(cflags) -MMD -MP -MT $@ -c $< -o $@
