# SPDX-License-Identifier: GPL-2.0-only
"""Ask the installed libpfm4 for the encodings of any x86 PMU that it knows."""

import ctypes
import itertools
import os
from ctypes import POINTER, Structure, byref, c_char_p, c_int, c_size_t, c_uint64, c_void_p
from typing import Iterator, Optional

from event_list import Event

LIBRARY = "libpfm.so.4"
PFM_OS_NONE = 0
PFM_PLM3 = 8
PFM_ATTR_UMASK = 1
# Privilege, interrupt and enable bits, which the kernel sets itself.
KERNEL_BITS = 1 << 16 | 1 << 17 | 1 << 20 | 1 << 22


# The structures of perfmon/pfmlib.h, as far as they are read here; "rest" covers the others.
class PmuInfo(Structure):
    _fields_ = [("name", c_char_p), ("desc", c_char_p), ("size", c_size_t), ("pmu", c_int),
                ("type", c_int), ("nevents", c_int), ("first_event", c_int),
                ("rest", c_int * 16)]


class EventInfo(Structure):
    _fields_ = [("name", c_char_p), ("desc", c_char_p), ("equiv", c_char_p), ("size", c_size_t),
                ("code", c_uint64), ("pmu", c_int), ("dtype", c_int), ("idx", c_int),
                ("nattrs", c_int), ("rest", c_int * 16)]


class AttrInfo(Structure):
    _fields_ = [("name", c_char_p), ("desc", c_char_p), ("equiv", c_char_p), ("size", c_size_t),
                ("code", c_uint64), ("type", c_int), ("rest", c_int * 16)]


class Encoding(Structure):
    _fields_ = [("codes", POINTER(c_uint64)), ("fstr", c_void_p), ("size", c_size_t),
                ("count", c_int), ("idx", c_int)]


def names(lib: ctypes.CDLL, pmu: str) -> Iterator[str]:
    """EVENT and EVENT:UMASK, for every event and unit mask."""
    info = PmuInfo()
    for index in itertools.takewhile(lambda _: info.name != pmu.encode(), range(4096)):
        lib.pfm_get_pmu_info(index, byref(info))
    index = info.first_event
    while index != -1:
        event = EventInfo()
        lib.pfm_get_event_info(index, PFM_OS_NONE, byref(event))
        yield event.name.decode()
        for position in range(event.nattrs):
            attr = AttrInfo()
            lib.pfm_get_event_attr_info(index, position, PFM_OS_NONE, byref(attr))
            if attr.type == PFM_ATTR_UMASK:
                yield f"{event.name.decode()}:{attr.name.decode()}"
        index = lib.pfm_get_event_next(index)


def encode(lib: ctypes.CDLL, pmu: str, name: str) -> Optional[Event]:
    """None if the name alone is not an event, as when it needs a unit mask."""
    codes = (c_uint64 * 8)()
    encoding = Encoding(codes=codes, count=len(codes))
    if lib.pfm_get_os_event_encoding(f"{pmu}::{name}".encode(), PFM_PLM3, PFM_OS_NONE,
                                     byref(encoding)):
        return None
    return Event(name.lower().replace(":", "."), codes[0] & ~KERNEL_BITS, "", codes[1])


def events(pmu: str) -> list[Event]:
    """Call it once in a process, since libpfm4 reads the forced PMU's name only once."""
    # An uncore PMU stays inactive even when forced, unless the machine has it.
    os.environ |= {"LIBPFM_ENCODE_INACTIVE": "1"} if "_unc_" in pmu else {"LIBPFM_FORCE_PMU": pmu}
    lib = ctypes.CDLL(LIBRARY)
    if lib.pfm_initialize():
        raise ValueError(f"libpfm4 does not know the PMU {pmu}")
    return sorted(set(filter(None, (encode(lib, pmu, name) for name in names(lib, pmu)))))
