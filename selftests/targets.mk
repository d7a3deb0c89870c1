# SPDX-License-Identifier: GPL-2.0-only
# The top Makefile's targets for tests. Documentation/testing.rst describes them.

FUZZ_SECONDS ?= 60

.PHONY: deps check check-host check-debug check-papi lint fuzz bench demo

deps:
	@selftests/install-packages

check: deps
	@selftests/run

check-host:
	@selftests/run cli lib

check-debug: deps
	@selftests/run --timeout 7200 module/debug_test.py module/debug.py

check-papi: deps
	@PAPI_SUITE=whole selftests/run -v --timeout 14400 live/papi_test.py guest/papi_test.py

lint:
	@PYTHONPATH=selftests /usr/bin/python3 -m lint $(FILES)

fuzz:
	@selftests/run --fuzz-seconds $(FUZZ_SECONDS) fuzz

# One at a time, so that none disturbs another's figures.
bench: deps
	@selftests/run -v -j1 bench

demo:
	@selftests/install-packages demo
	@selftests/vm/demo
