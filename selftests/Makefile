# SPDX-License-Identifier: GPL-2.0-only
# Builds the test programs, which are found by name. ./run builds and runs them.

ROOT := $(abspath ..)
BUILD := $(ROOT)/build
OUTPUT := $(BUILD)/selftests
KSELFTEST := $(OUTPUT)/kselftest
PYTHON := /usr/bin/python3
TARGETS ?=
INSTALL_PATH ?= $(BUILD)/kselftest_install

C_TESTS := $(basename $(wildcard */*_test.c))
FUZZERS := $(basename $(wildcard */*_fuzz.c))

SANITIZE := -O1 -g -fno-omit-frame-pointer -fsanitize=address,undefined -fno-sanitize-recover=all
TEST_CFLAGS := -pthread -isystem $(KSELFTEST) -DFIXTURES='"selftests/fixtures"'

# Each flavour has its own build of the library.
asan-cc := gcc
asan-flags := $(SANITIZE)
asan-srcs := selftests/support/leaks.c
asan-ldflags := -Wl,--wrap=_exit
fuzz-cc := clang
fuzz-flags := $(SANITIZE) -fsanitize=fuzzer-no-link
fuzz-ldflags := -fsanitize=fuzzer

tool-cflags = $(shell $(MAKE) -s --no-print-directory -C $(ROOT)/tools O=$(BUILD)/$(1) cflags)
asan-cflags := $(call tool-cflags,asan)
fuzz-cflags := $(call tool-cflags,fuzz)
archives = $(BUILD)/$(1)/lib/libpmutab-common.a $(BUILD)/$(1)/lib/libpmutab-internal.a

all: tools $(addprefix $(OUTPUT)/,$(C_TESTS) $(FUZZERS))

run_tests:
	./run $(TARGETS)

tools:
	$(MAKE) -C $(ROOT)/tools O=$(BUILD) all

$(KSELFTEST):
	@mkdir -p $(@D)
	folder=$$($(PYTHON) -c 'from support import linux; print(linux.kselftest())') && \
		ln -sfn "$$folder" $@

$(call archives,%): FORCE
	$(MAKE) -C $(ROOT)/tools O=$(BUILD)/$* CC=$($*-cc) EXTRA_CFLAGS='$($*-flags)' internal

# NAME.mk, beside NAME.c, may set NAME-srcs (from the top of the tree), NAME-pkgs and NAME-flags.
include $(wildcard */*_test.mk */*_fuzz.mk)

pkg-config = $(if $($(1)-pkgs),$(shell pkg-config $(2) $($(1)-pkgs)))

# $(call program,COLLECTION/NAME,NAME,FLAVOUR)
define program
$(2)-objs := $(patsubst %.c,$(OUTPUT)/$(1).objs/%.o,selftests/$(1).c $($(2)-srcs) $($(3)-srcs))

$$($(2)-objs): $(OUTPUT)/$(1).objs/%.o: $(ROOT)/%.c Makefile $(wildcard $(1).mk) \
		| $(KSELFTEST) $(call archives,$(3))
	@mkdir -p $$(@D)
	$($(3)-cc) $$($(3)-cflags) $$(TEST_CFLAGS) $$($(3)-flags) \
		$$(call pkg-config,$(2),--cflags) $$($(2)-flags) -MMD -MP -MT $$@ -c -o $$@ $$<

$(OUTPUT)/$(1): $$($(2)-objs) $(call archives,$(3))
	$($(3)-cc) -pthread $$($(3)-flags) $($(3)-ldflags) -Wl,--gc-sections -o $$@ $$^ \
		$$($(2)-flags) $$(call pkg-config,$(2),--libs) -lm

-include $$($(2)-objs:.o=.d)
endef

$(foreach test,$(C_TESTS),$(eval $(call program,$(test),$(notdir $(test)),asan)))
$(foreach test,$(FUZZERS),$(eval $(call program,$(test),$(notdir $(test)),fuzz)))

# For run_kselftest.sh. Tests read the lists and the built tool, so the tree travels with them.
installed-tests := $(C_TESTS) $(wildcard cli/*_test.py live/*_test.py module/*.sh)
installed-tree := $(INSTALL_PATH)/pmutab

install: tools $(addprefix $(OUTPUT)/,$(C_TESTS)) | $(KSELFTEST)
	rm -rf $(installed-tree)
	mkdir -p $(installed-tree) $(addprefix $(INSTALL_PATH)/,$(sort $(dir $(installed-tests))))
	cp -R $(KSELFTEST)/run_kselftest.sh $(KSELFTEST)/kselftest $(INSTALL_PATH)
	cd $(ROOT) && cp -a --parents Documentation Kbuild Makefile arch drivers include selftests \
		tools $(notdir $(wildcard $(ROOT)/pmutab.ko)) build/bin build/lib build/libexec \
		build/generated/papi build/python $(addprefix build/selftests/,$(C_TESTS)) $(installed-tree)
	sed -i 's|$(ROOT)|$${pcfiledir}/../../..|g' $(installed-tree)/build/lib/pkgconfig/*.pc
	for test in $(installed-tests); do \
		ln -sf ../pmutab/selftests/support/launch $(INSTALL_PATH)/$$test && \
		echo timeout=600 >$(INSTALL_PATH)/$${test%/*}/settings && \
		echo $$test | tr / : || exit; \
	done >$(INSTALL_PATH)/kselftest-list.txt

clean:
	rm -rf $(OUTPUT) $(BUILD)/asan $(BUILD)/fuzz

.PHONY: all run_tests tools install clean FORCE
.DELETE_ON_ERROR:
