"""Lets one job at a time use a GPU, among all the processes of a machine."""

import errno
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

# An index would not do, since two workers may know one GPU by different ones. It runs in a process of its own, since a
# process that has started CUDA cannot fork workers.
_PRINT_UUID = """
import ctypes
driver, uuid = ctypes.CDLL("libcuda.so.1"), ctypes.create_string_buffer(16)
if driver.cuInit(0) == 0 and driver.cuDeviceGetUuid_v2(uuid, 0) == 0:
    print(uuid.raw.hex())
"""


@cache
def _first_gpu() -> str:
    """Empty if there is none that works."""
    return subprocess.run([sys.executable, "-I", "-c", _PRINT_UUID], capture_output=True, text=True).stdout.strip()


@contextmanager
def first_gpu_to_itself() -> Iterator[None]:
    """The lock is an abstract socket's name: any user can take it, and it is free again when its holder dies."""
    gpu = _first_gpu()
    with socket.socket(socket.AF_UNIX) as lock:
        while gpu:
            try:
                lock.bind(f"\0gpurr-gpu-{gpu}")
                break
            except OSError as error:
                if error.errno != errno.EADDRINUSE:
                    raise
                time.sleep(0.05)
        yield
