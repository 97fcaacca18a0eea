#!/usr/bin/env python3
"""Times both examples with random weights on an NVIDIA GPU, beside PyTorch. It exits with 1 if a target is missed.

It needs PyTorch for CUDA, torchvision and safetensors, and a build of the examples and of the gpucore command.
"""

import argparse
import json
import re
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import torch
import torchvision
from safetensors.torch import save_file
from torch.fx.experimental.optimization import fuse

# The share of the memory's bound that f16 decoding must reach.
DECODING_TARGETS = {"cuda": 0.65, "hip": 0.65, "opencl": 0.5, "vulkan": 0.5}
Q4_0_TARGET = 1.8
CONTEXT, LONG_CONTEXT, GENERATED = 512, 8192, 33

LAYERS, WIDTH, INNER_WIDTH, KV_WIDTH, VOCABULARY = 32, 4096, 14336, 1024, 128256
LLAMA_3_8B = {
    "model_type": "llama",
    "num_hidden_layers": LAYERS,
    "hidden_size": WIDTH,
    "intermediate_size": INNER_WIDTH,
    "num_attention_heads": WIDTH // 128,
    "num_key_value_heads": KV_WIDTH // 128,
    "vocab_size": VOCABULARY,
    "max_position_embeddings": 131072,
    "rope_theta": 500000,
}
# Decoding reads every matrix but the embedding table, and the cache.
F16_BYTES_PER_TOKEN = 2 * (
    LAYERS * (WIDTH * (2 * WIDTH + 2 * KV_WIDTH + 3 * INNER_WIDTH) + 2 * CONTEXT * KV_WIDTH) + VOCABULARY * WIDTH
)


def run(build: Path, example: str, backend: str, *arguments: object, prompt: str = "") -> str:
    program = build / "examples" / example / f"{example}-{backend}"
    command = [program if program.exists() else program.with_name(example), f"--device={backend}", *arguments]
    output = subprocess.run(list(map(str, command)), input=prompt, stdout=subprocess.PIPE, text=True, check=True).stdout
    if f"{torch.cuda.get_device_name()} ({backend})" not in output:
        sys.exit(f"error: {backend}'s device is not PyTorch's, {torch.cuda.get_device_name()}")
    return output


def judge(description: str, value: float, target: float) -> bool:
    print(f"  {description}: {value:.2f}, which {'meets' if value >= target else 'MISSES'} the target of {target}")
    return value >= target


def peak_bytes_per_second() -> float:
    """The data sheet's, which no program reaches."""
    card = torch.cuda.get_device_properties()
    return float(2 * card.memory_clock_rate * 1e3 * card.memory_bus_width / 8)


def time_llama_at(build: Path, folder: Path, backend: str, weight_type: str, context: int) -> float:
    """Gives the tokens decoded in a second."""
    options = ["--random-weights", f"--type={weight_type}", f"--tokens={GENERATED}", "--rounds=4", folder]
    output = run(build, "llama", backend, *options, prompt=" ".join(map(str, range(context))))
    prefill, decoding = (
        statistics.median(map(float, re.findall(rf"{phase}: .* (\S+) tokens/s", output)[1:]))
        for phase in ("prefill", "decoding")
    )
    print(f"Llama, {backend}, {weight_type}, {context} tokens in: decoding {decoding}, prefill {prefill:.0f} tokens/s")
    return decoding


def time_llama(build: Path, folder: Path, backend: str) -> bool:
    (folder / "config.json").write_text(json.dumps(LLAMA_3_8B))
    decoding = {name: time_llama_at(build, folder, backend, name, CONTEXT) for name in ("f16", "q8_0", "q4_0")}
    for name in ("f16", "q4_0"):
        time_llama_at(build, folder, backend, name, LONG_CONTEXT)
    share = decoding["f16"] * F16_BYTES_PER_TOKEN / peak_bytes_per_second()
    f16_is_fast = judge("f16 over the memory's bound", share, DECODING_TARGETS[backend])
    return judge("q4_0 over f16", decoding["q4_0"] / decoding["f16"], Q4_0_TARGET) and f16_is_fast


def milliseconds_of(work: Callable[[], object], repeats: int = 20) -> float:
    times = []
    for _ in range(7):
        start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
        start.record()
        for _ in range(repeats):
            work()
        end.record()
        end.synchronize()
        times.append(start.elapsed_time(end) / repeats)
    return float(statistics.median(times))


def time_pytorch(network: torch.nn.Module, batch: int) -> tuple[float, float]:
    """Eagerly, and as a graph."""
    network = network.to("cuda", torch.float16, memory_format=torch.channels_last)
    images = torch.randn(batch, 3, 224, 224).to("cuda", torch.float16, memory_format=torch.channels_last)
    with torch.inference_mode():
        eager = milliseconds_of(lambda: network(images))
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            network(images)
        return eager, milliseconds_of(graph.replay)


def predict_convolutions(build: Path, folder: Path, backend: str, batch: int) -> str:
    """What `gpucore predict` says of the convolutions' shapes. The example itself asks about the whole network."""
    layers = [(3, 224, 64, 7, 2), *[(64, 56, 64, 3, 1)] * 4]
    for width, size in ((128, 28), (256, 14), (512, 7)):
        layers += [(width // 2, size * 2, width, window, 2) for window in (3, 1)] + [(width, size, width, 3, 1)] * 3
    rows = [f"{batch},{c},{h},{h},{k},{r},{r},{r // 2},{r // 2},{step},{step}" for c, h, k, r, step in layers]
    shapes = folder / "resnet18.csv"
    shapes.write_text("\n".join(["n,c,h,w,k,r,s,pad_h,pad_w,stride_h,stride_w", *rows]))
    command = [str(build / "tools/gpucore"), "predict", f"--device={backend}", "--type=f16", f"--shapes={shapes}"]
    answer = subprocess.run(command, capture_output=True, text=True, check=False)
    total = re.search(r"^all +(.*)", answer.stdout, re.MULTILINE)
    return total[1] if total else f"nothing ({answer.stderr.strip().splitlines()[0]})"


def time_resnet(build: Path, folder: Path, backends: list[str], batch: int) -> bool:
    network, photo = torchvision.models.resnet18().eval(), folder / "noise.png"
    save_file(network.state_dict(), folder / "model.safetensors")
    torchvision.utils.save_image(torch.rand(3, 235, 235), photo)

    eager_times = []
    for name, peer in {"batch norm folded": fuse(network), "as it comes": network}.items():
        eager, replayed = time_pytorch(peer, batch)
        eager_times.append(eager)
        print(f"ResNet-18, batch {batch}, PyTorch, {name}: {eager:.4f} ms eagerly, {replayed:.4f} ms as a graph")

    is_fast = True
    for backend in backends:
        measured, predicted = run(build, "resnet", backend, "--measure", folder, *[photo] * batch).splitlines()[-2:]
        print(f"ResNet-18, batch {batch}, {backend}: {measured}; {predicted}")
        print(f"  gpucore predict, for a batch's convolutions: {predict_convolutions(build, folder, backend, batch)}")
        if backend == "cuda":
            is_fast = judge("speed over eager PyTorch's", min(eager_times) / float(measured.split()[1]), 1)
    return is_fast


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder")
    parser.add_argument("--backend", action="append", choices=DECODING_TARGETS, help="all by default")
    parser.add_argument("--only", choices=["llama", "resnet"])
    arguments = parser.parse_args()
    backends = arguments.backend or list(DECODING_TARGETS)
    if not torch.cuda.is_available():
        sys.exit("error: PyTorch finds no GPU")
    torch.backends.cudnn.benchmark = True

    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}, cuDNN {torch.backends.cudnn.version()}")
    bandwidth = peak_bytes_per_second()
    print(f"{bandwidth / 1e9:.0f} GB/s bound f16 decoding at {bandwidth / F16_BYTES_PER_TOKEN:.1f} tokens/s")
    verdicts = []
    with tempfile.TemporaryDirectory() as folder:
        if arguments.only != "resnet":
            verdicts += [time_llama(arguments.build, Path(folder), backend) for backend in backends]
        if arguments.only != "llama":
            verdicts += [time_resnet(arguments.build, Path(folder), backends, batch) for batch in (1, 32)]
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
