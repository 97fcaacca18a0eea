"""Where a case's inputs lie in a pool of random numbers, of which each contender has a copy."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import torch
from cases import Case

BLOCK_ELEMENTS = 1048573 * 8  # the pool repeats these; no line's length divides them
FOOTPRINT = 512 << 20  # successive calls take other inputs until they have read this much, to miss the GPU's cache
TORCH_DEVICE = "cuda" if torch.cuda.is_available() else "cpu"

# Makes a function that runs so many calls back to back, and gives the device's seconds for each.
Recorder = Callable[[int], Callable[[], float]]


@dataclass(frozen=True)
class Contender:
    name: str
    record: Recorder
    is_copy: bool = False


@dataclass(frozen=True)
class Place:
    """[batch, heads, tokens, width], stored as a model's projections leave it, with the tokens outside the heads."""

    shape: tuple[int, int, int, int]
    start: int = 0

    @property
    def strides(self) -> tuple[int, int, int, int]:
        _, heads, tokens, width = self.shape
        return tokens * heads * width, width, heads * width, 1

    @property
    def end(self) -> int:
        return self.start + -(-math.prod(self.shape) // 128) * 128


def dtype_of(case: Case) -> torch.dtype:
    return torch.bfloat16 if case.type == "bf16" else torch.float16


@cache
def random_block(dtype: torch.dtype) -> torch.Tensor:
    torch.manual_seed(1)
    return torch.randn(BLOCK_ELEMENTS, device=TORCH_DEVICE).to(dtype)


def input_sets(case: Case) -> list[list[Place]]:
    """Each has q, k, v and dy."""
    sets: list[list[Place]] = []
    end = 0
    for _ in range(1 if case.row == "backward" else min(-(-FOOTPRINT // case.cache_bytes), 8)):
        sets.append([])
        for shape in (case.query_shape, case.key_shape, case.key_shape, case.query_shape):
            sets[-1].append(Place(shape, end))
            end = sets[-1][-1].end
    return sets


def pool_blocks(case: Case) -> int:
    return -(-input_sets(case)[-1][-1].end // BLOCK_ELEMENTS)
