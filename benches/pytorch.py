"""Times PyTorch on the inputs of `xesync bench`, in the same way: by the device's clock.

Usage: pytorch.py DEVICE SEED NAME...
DEVICE is the device's name. Prints "NAME MEDIAN_SECONDS" for each name that it has a peer for.
"""

import re
import statistics
import sys
from collections.abc import Callable

import numpy
import torch

TYPES: dict[str, torch.dtype] = {"f32": torch.float32, "f16": torch.float16}
SAMPLES: int = 31


def hashes(seed: int, length: int) -> numpy.ndarray:
    """SplitMix64's output for each element."""
    word = numpy.uint64
    x = word(seed) + numpy.arange(1, length + 1, dtype=word) * word(0x9E3779B97F4A7C15)
    x = (x ^ (x >> word(30))) * word(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> word(27))) * word(0x94D049BB133111EB)
    return x ^ (x >> word(31))


def elements(seed: int, length: int, dtype: torch.dtype, has_ties: bool) -> torch.Tensor:
    """Floats from 0 to 1. With ties they are all 1, but for a few that are the next greater value."""
    bits = hashes(seed, length)
    if has_ties:
        values = 1 + (bits % numpy.uint64(8192) == 0) * torch.finfo(dtype).eps
    else:
        values = (bits >> numpy.uint64(40)) / 2**24
    return torch.from_numpy(values).cuda().to(dtype)


def median_seconds(length: int, call: Callable[[], object]) -> float:
    calls = 100 if length <= 2**20 else 1
    start, stop = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    seconds: list[float] = []
    for _ in range(1 + SAMPLES):
        torch.cuda.synchronize()
        start.record()
        for _ in range(calls):
            call()
        stop.record()
        stop.synchronize()
        seconds.append(start.elapsed_time(stop) / 1e3 / calls)
    # The first sample warms up.
    return statistics.median(seconds[1:])


def run(name: str, seed: int) -> float | None:
    """Its outputs are allocated beforehand, as ours are."""
    parts = re.fullmatch(r"(top-k/|scan/rows-)(f32|f16)-(\d+)(?:-k(\d+))?(-ties)?/2\^(\d+)", name)
    if not parts:
        return None
    family, dtype, row, k, ties, power = parts.groups()
    length = 2 ** int(power)
    rows = elements(seed, length, TYPES[dtype], bool(ties)).view(-1, min(int(row), length))
    if family == "top-k/":
        count = min(int(k), length)
        results = torch.topk(rows, count)
        return median_seconds(length, lambda: torch.topk(rows, count, out=results))
    rows /= 2
    sums = torch.empty_like(rows)
    return median_seconds(length, lambda: torch.cumsum(rows, 1, out=sums))


def main() -> None:
    device, seed, *names = sys.argv[1:]
    if torch.cuda.get_device_name() != device:
        sys.exit(f"CUDA's first device, {torch.cuda.get_device_name()}, is not the one that was asked for")
    for name in names:
        if seconds := run(name, int(seed)):
            print(name, seconds)


if __name__ == "__main__":
    main()
