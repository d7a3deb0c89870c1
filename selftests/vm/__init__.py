# SPDX-License-Identifier: GPL-2.0-only
"""Guests under QEMU, whose emulated PMUs count. Documentation/guests.rst shows them in use."""

from .guest import Guest, GuestCase, GuestError
from .kernel import STRICT, Kernel
from .pmu import MODELS
from .spec import SPECS

__all__ = ["Guest", "GuestCase", "GuestError", "Kernel", "MODELS", "SPECS", "STRICT"]
