"""Shifts the time of day of each Python process of a night by what the file SOAK_CLOCK holds."""

import mmap
import os
import time

if path := os.environ.get("SOAK_CLOCK"):
    _file = os.open(path, os.O_RDONLY)
    _shift = memoryview(mmap.mmap(_file, 8, access=mmap.ACCESS_READ)).cast("d")
    os.close(_file)
    _real = time.time
    time.time = lambda: _real() + _shift[0]
