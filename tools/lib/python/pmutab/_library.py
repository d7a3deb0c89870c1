# SPDX-License-Identifier: LGPL-2.1-only
"""libpmutab's functions and structs, as <pmutab/pmutab.h> declares them."""

import ctypes
import os
from ctypes import (POINTER, c_char_p, c_double, c_int, c_int32, c_size_t, c_uint32, c_uint64,
                    c_void_p)

THREAD, PROCESS = 0, 1
RATIOS, INHERIT, START_ON_EXEC = 1, 2, 4


class Error(OSError):
    """A call into libpmutab failed. `errno` and `strerror` say why."""


class SetOptions(ctypes.Structure):
    _fields_ = [("size", c_size_t), ("events", c_char_p), ("metrics", c_char_p),
                ("catalog", c_void_p), ("target", c_uint32), ("id", c_int32), ("flags", c_uint64)]


class Value(ctypes.Structure):
    _fields_ = [("name", c_char_p), ("unit", c_char_p), ("reason", c_char_p), ("note", c_char_p),
                ("value", c_double), ("coverage", c_double), ("raw", c_uint64),
                ("enabled", c_uint64), ("running", c_uint64), ("state", c_int),
                ("is_metric", c_int)]


# The wheel carries its own copy of the library, and `make install` leaves a link to it.
_SONAME = "libpmutab.so.1"
_BESIDE = os.path.join(os.path.dirname(__file__), _SONAME)

# PyDLL keeps the interpreter's lock. Giving it up would put other threads' turns into a region.
library = ctypes.PyDLL(_BESIDE if os.path.exists(_BESIDE) else _SONAME)
library.pmutab_error.restype = c_char_p
library.pmutab_state_name.restype = c_char_p
library.pmutab_set_value.restype = POINTER(Value)


def decode(text: bytes) -> str:
    return text.decode(errors="backslashreplace")


def encode(text: str) -> bytes:
    if "\0" in text:
        raise ValueError(f"{text!r} holds a NUL character")
    return text.encode(errors="backslashreplace")


def check(result: int) -> int:
    """Turn a negative errno into an exception."""
    if result < 0:
        raise Error(-result, decode(library.pmutab_error()))
    return result
