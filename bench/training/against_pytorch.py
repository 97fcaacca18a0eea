#!/usr/bin/env python3
"""Times a training step of ResNet-18, with channels last, beside eager PyTorch's on the same GPU.

Both start from the same weights and batch, and their first losses must agree. A step is the forward pass, the mean
cross-entropy, the gradients, and SGD with momentum on F32 weights. PyTorch uses autocast, cuDNN's benchmark mode and
its fused optimiser. Each time is the median of five rounds, on the device's clock.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
import twin
from torch import nn

TYPES = {"f16": torch.float16, "bf16": torch.bfloat16}
CLASSES, LEARNING_RATE, LOSS_SCALE, ROUNDS = 1000, 0.01, 1024, 5
LOSS_TOLERANCE = 0.01
# PyTorch's ReLUs and additions go with the batch norms, since gpucore does them there.
KINDS = {
    "convolution": r"aten::cudnn_convolution",
    "convolution gradients": r"aten::convolution_backward|weight gradient|data gradient",
    "batch norm": r"aten::\w*batch_norm|aten::clamp_min_|aten::add_",
    "batch norm gradient": r"aten::\w*batch_norm_backward|aten::threshold_backward",
    "pooling": r"aten::max_pool2d_with_indices|aten::mean",
    "pooling gradient": r"aten::max_pool2d_with_indices_backward",
}


def kind_of(operation: str) -> str:
    return next((kind for kind, names in KINDS.items() if re.fullmatch(f"{kind}|{names}", operation)), "the rest")


def resnet18() -> nn.Module:
    layers = [twin.convolution(3, 64, 7, 2), nn.ReLU(inplace=True), nn.MaxPool2d(3, 2, 1)]
    for channels, filters in ((64, 64), (64, 128), (128, 256), (256, 512)):
        layers += [twin.Block(channels, filters, filters // channels), twin.Block(filters, filters, 1)]
    return nn.Sequential(*layers, twin.classifier(512, CLASSES))


def pytorch_step(start: Path, arguments: argparse.Namespace) -> Callable[[], torch.Tensor]:
    model, dtype = resnet18(), TYPES[arguments.type]
    with start.open("rb") as file:
        twin.read_parameters(file, model)
        images = twin.read_tensor(file, (arguments.batch, 3, arguments.side, arguments.side), dtype).cuda()
        labels = twin.read_tensor(file, (arguments.batch,), torch.int32).long().cuda()
    model.to("cuda", memory_format=torch.channels_last)
    optimiser = torch.optim.SGD(model.parameters(), LEARNING_RATE / LOSS_SCALE, momentum=0.9, fused=True)
    torch.backends.cudnn.benchmark = True

    def step() -> torch.Tensor:
        optimiser.zero_grad()
        with torch.autocast("cuda", dtype):
            loss = nn.functional.cross_entropy(model(images), labels)
        (loss * LOSS_SCALE).backward()
        optimiser.step()
        return loss.detach()

    return step


def measure_pytorch(step: Callable[[], torch.Tensor], steps: int) -> dict[str, Any]:
    """In the form that resnet18.c prints."""
    losses, seconds = [step().item() for _ in range(3)], []
    for _ in range(ROUNDS):
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        start.record()
        for _ in range(steps):
            step()
        end.record()
        end.synchronize()
        seconds.append(start.elapsed_time(end) / 1e3 / steps)
    with torch.profiler.profile() as profile:
        step().item()
    operations = [
        {"name": event.key, "seconds": event.self_device_time_total / 1e6}
        for event in profile.key_averages()
        if event.key.startswith("aten::")
    ]
    return {"device": torch.cuda.get_device_name(), "losses": losses, "seconds": seconds, "operations": operations}


def measure_ours(program: Path, backend: str, start: Path, arguments: argparse.Namespace) -> dict[str, Any] | None:
    for_hip = program.with_name(program.name + "-hip")
    words = [(for_hip if backend == "hip" and for_hip.exists() else program).resolve(), start]
    words += [arguments.type, arguments.batch, arguments.side, arguments.steps]
    environment = os.environ | {"GPUCORE_DEVICE": backend}
    run = subprocess.run([str(word) for word in words], env=environment, stdout=subprocess.PIPE, check=False)
    return None if run.returncode else dict(json.loads(run.stdout))


def print_table(results: dict[str, dict[str, Any]]) -> None:
    def row(title: str, cells: list[str]) -> None:
        print(f"{title:<24}" + "".join(f"{cell:>10}" for cell in cells))

    totals = [statistics.median(result["seconds"]) for result in results.values()]
    kinds: list[Counter[str]] = [Counter() for _ in results]
    for seconds, result in zip(kinds, results.values(), strict=True):
        for operation in result["operations"]:
            seconds[kind_of(operation["name"])] += operation["seconds"]
    row("milliseconds", list(results))
    for kind in [*KINDS, "the rest"]:
        row(kind, [f"{seconds[kind] * 1e3:.2f}" for seconds in kinds])
    row("a step", [f"{total * 1e3:.2f}" for total in totals])
    row("speed over PyTorch's", [f"{totals[-1] / total:.2f}" for total in totals])
    row("third loss", [f"{result['losses'][-1]:.4f}" for result in results.values()])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("program", type=Path, help="build/bench/training/resnet18")
    parser.add_argument("--backends", nargs="+", default=["cuda", "hip", "opencl", "vulkan"])
    parser.add_argument("--type", choices=TYPES, default="f16")
    parser.add_argument("--batch", type=int, default=128)
    parser.add_argument("--side", type=int, default=224, help="of an image")
    parser.add_argument("--steps", type=int, default=10, help="in a round")
    parser.add_argument("--each", action="store_true", help="also list each of gpucore's operations")
    arguments = parser.parse_args()
    if not torch.cuda.is_available():
        sys.exit("error: PyTorch has no GPU here")

    with tempfile.TemporaryDirectory() as folder:
        start = Path(folder, "start")
        runs = {backend: measure_ours(arguments.program, backend, start, arguments) for backend in arguments.backends}
        results = {backend: result for backend, result in runs.items() if result}
        if not results:
            sys.exit("error: no backend gave results; the reasons are above")
        peer = measure_pytorch(pytorch_step(start, arguments), arguments.steps)

    wrong = []
    for backend, result in results.items():
        print(f"{backend}: {result['device']}")
        for each in result["operations"] if arguments.each else []:
            print(f"  {each['seconds'] * 1e6:7.1f} us  {each['name']} {each['shape']}: {each['config']}")
        pairs = zip(result["losses"], peer["losses"], strict=True)
        if not all(ours is not None and abs(ours / theirs - 1) < LOSS_TOLERANCE for ours, theirs in pairs):
            wrong.append(f"{backend}'s losses are {result['losses']}, and PyTorch's are {peer['losses']}")
    print(f"PyTorch {torch.__version__}: {peer['device']}")
    if wrong:
        sys.exit("error: " + "; ".join(wrong))
    print_table(results | {"PyTorch": peer})
    return 0


if __name__ == "__main__":
    sys.exit(main())
