"""The suite's cases. A case is known by its name, which --case takes too."""

import re
from dataclasses import dataclass
from itertools import product

# The least that gpucore's speed over the peer's must be, as a geometric mean over a row's cases.
TARGETS = {
    "forward": {"cuda": 0.9, "hip": 0.9, "opencl": 0.85, "vulkan": 0.3},
    "short": {"cuda": 0.9, "hip": 0.9, "opencl": 0.85, "vulkan": 0.5},
    "backward": {"cuda": 0.7, "hip": 0.7, "opencl": 0.65, "vulkan": 0.3},
    "decoding": {"cuda": 0.85, "hip": 0.85, "opencl": 0.85, "vulkan": 0.75},
    "mma": {"cuda": 0.85, "hip": 0.85, "opencl": 0.85},
}
BYTES_OF_32 = {"f16": 64, "bf16": 64, "q8_0": 34, "q4_0": 18}
PAGE_KEYS = 16
EXAMPLE = "forward f16 b4 h16/4 q4096 k4096 w128 causal"
NUMBER = r"([1-9]\d*)"
NAME = re.compile(
    rf"({'|'.join(TARGETS)}) ({'|'.join(BYTES_OF_32)}) b{NUMBER} h{NUMBER}/{NUMBER} q{NUMBER} k{NUMBER} w{NUMBER}"
    "( causal)?( paged)?"
)


@dataclass(frozen=True)
class Case:
    row: str
    type: str  # of the cache; beside a quantised one, the rest is f16
    batch: int
    heads: int
    key_heads: int
    queries: int
    keys: int
    width: int
    causal: bool = False
    paged: bool = False

    @property
    def name(self) -> str:
        sizes = f"b{self.batch} h{self.heads}/{self.key_heads} q{self.queries} k{self.keys} w{self.width}"
        return f"{self.row} {self.type} {sizes}{' causal' * self.causal}{' paged' * self.paged}"

    @property
    def query_shape(self) -> tuple[int, int, int, int]:
        return self.batch, self.heads, self.queries, self.width

    @property
    def key_shape(self) -> tuple[int, int, int, int]:
        return self.batch, self.key_heads, self.keys, self.width

    @property
    def cache_bytes(self) -> int:
        return 2 * self.batch * self.key_heads * self.keys * self.width * BYTES_OF_32[self.type] // 32

    @property
    def flops(self) -> float:
        """Of the scores that count: two products forward, and five backward."""
        triangle = min(self.queries, self.keys)
        scores = triangle * (self.keys - triangle / 2) if self.causal else self.queries * self.keys
        return (10 if self.row == "backward" else 4) * self.batch * self.heads * scores * self.width


def parse(name: str) -> Case:
    found = NAME.fullmatch(" ".join(name.lower().split()))
    if not found:
        raise ValueError(f"'{name}' is no case: write one as in '{EXAMPLE}'")
    batch, heads, key_heads, queries, keys, width = map(int, found.groups()[2:8])
    case = Case(found[1], found[2], batch, heads, key_heads, queries, keys, width, bool(found[9]), bool(found[10]))
    if case.row != "decoding" and (case.paged or case.type.startswith("q")):
        raise ValueError(f"'{name}': only a decoding case may be paged or quantised")
    if case.paged and (case.causal or keys % PAGE_KEYS):
        raise ValueError(f"'{name}': a paged case has whole pages of {PAGE_KEYS} keys, and is not causal")
    return case


def long_sequences(row: str) -> list[Case]:
    """As in the FlashAttention papers: 16,384 tokens in all, in a model 2,048 wide."""
    return [
        Case(row, type, 16384 // tokens, 2048 // width, 2048 // width, tokens, tokens, width, causal)
        for type, width, causal, tokens in product(("f16", "bf16"), (64, 128, 256), (False, True), (1024, 4096, 16384))
    ]


def short_sequences() -> list[Case]:
    """Those of vision transformers, text encoders and short prompts."""
    shapes = [
        (1024, 12, 50, 64, False),
        (512, 12, 77, 64, True),
        (256, 12, 128, 64, False),
        (256, 12, 197, 64, False),
        (128, 16, 257, 80, False),
        (64, 32, 300, 128, True),
        (64, 16, 512, 64, False),
        (64, 16, 577, 64, False),
    ]
    return [
        Case("short", type, batch, heads, heads, tokens, tokens, width, causal)
        for type, (batch, heads, tokens, width, causal) in product(("f16", "bf16"), shapes)
    ]


def decoding() -> list[Case]:
    shapes = [
        (1, 32, 8, 32768, 128),
        (1, 32, 8, 131072, 128),
        (4, 32, 32, 4096, 128),
        (8, 64, 8, 8192, 128),
        (16, 32, 8, 8192, 64),
        (16, 16, 4, 4096, 256),
        (64, 32, 8, 1024, 128),
        (64, 32, 8, 4096, 128),
    ]
    cases = [
        Case("decoding", type, batch, heads, key_heads, 1, keys, width)
        for type, (batch, heads, key_heads, keys, width) in product(("f16", "bf16"), shapes)
    ]
    others = [("f16", True), ("q8_0", False), ("q4_0", False)]
    return cases + [Case("decoding", type, 16, 32, 8, 1, 8192, 128, paged=paged) for type, paged in others]


def suite() -> list[Case]:
    return (
        long_sequences("forward") + short_sequences() + long_sequences("backward") + decoding() + long_sequences("mma")
    )
