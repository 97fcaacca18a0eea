#!/usr/bin/env python3
"""Times PyTorch's top-k as ours.c times gpucore's, and prints the same lines."""

import statistics

import torch

VOCABULARY, K, SAMPLES, CALLS = 150_000, 50, 9, 50
WORD = 0xFFFFFFFF


def scramble(bits: torch.Tensor) -> torch.Tensor:
    bits = (bits ^ bits >> 16) * 0x2C1B3C6D & WORD
    bits = (bits ^ bits >> 15) * 0x297A2D39 & WORD
    return bits ^ bits >> 16


def logits(rows: int) -> torch.Tensor:
    """Those of data.cuh."""
    bits = scramble(torch.arange(rows * VOCABULARY, device="cuda"))
    more = scramble(bits)
    bell = (bits >> 16) + (bits & 0xFFFF) + (more >> 16) + (more & 0xFFFF) - 131070
    return (bell.float() / 16384).view(rows, VOCABULARY)


def checksum(values: torch.Tensor) -> int:
    words = values.flatten().view(torch.int32).long()
    return int(scramble(words + scramble(torch.arange(len(words), device="cuda")) & WORD).sum()) & WORD


def microseconds(x: torch.Tensor) -> float:
    start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    start.record()
    for _ in range(CALLS):
        torch.topk(x, K)
    end.record()
    end.synchronize()
    return float(start.elapsed_time(end)) * 1e3 / CALLS


def main() -> None:
    for rows in (1, 8, 64):
        x = logits(rows)
        result = checksum(torch.topk(x, K).values)
        median = statistics.median(microseconds(x) for _ in range(SAMPLES))
        print(f"top-50-of-{rows} {median:.1f} {result:08x}")


if __name__ == "__main__":
    main()
