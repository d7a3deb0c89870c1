# SPDX-License-Identifier: GPL-2.0-only
"""The linters. `make lint` runs them, and lint_test.py counts them among the tests."""
