"""Small array routines for kernels. Those that work in lanes may read up to eight items past the end."""

from typing import Any

from forestlab.core.jit.compiler import inlined
from forestlab.core.jit.lanes import LANES, Lanes, count_true, largest, load, smallest, store, where
from forestlab.core.jit.structs import Ints, Pointer

PADDING = 2 * LANES  # spare items at the end of every scratch array


@inlined
def maximum(a: Lanes, b: Lanes) -> Lanes:
    return where(a > b, a, b)


@inlined
def minimum(a: Lanes, b: Lanes) -> Lanes:
    return where(a < b, a, b)


@inlined
def extremes(keys: Ints, count: int) -> tuple[int, int]:
    """The least and greatest key. Pads the keys with copies of the first."""
    store(keys + count, keys[0])
    low = high = load(keys)
    for i in range(LANES, count, LANES):
        block = load(keys + i)
        low, high = minimum(low, block), maximum(high, block)
    return smallest(low), largest(high)


@inlined
def count_from(keys: Ints, count: int, key: int) -> int:
    """How many keys are at least `key`."""
    found, whole = 0, count - count % LANES
    for i in range(0, whole, LANES):
        found += count_true(load(keys + i) >= key)
    for i in range(whole, count):
        found += keys[i] >= key
    return found


@inlined
def first_above(ascending: Pointer, start: int, stop: int, value: Any) -> int:
    """The first index in [start, stop) whose item exceeds `value`, or `stop`."""
    size = stop - start
    while size > 1:
        half = size >> 1
        start = where(ascending[start + half - 1] > value, start, start + half)
        size -= half
    return start + (size > 0 and not ascending[start] > value)
