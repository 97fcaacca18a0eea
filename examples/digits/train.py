#!/usr/bin/env python3
"""Trains a CNN on scikit-learn's 1,797 handwritten digits, holding a fifth of them out, and plots its loss."""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from tqdm import tqdm

STEP = re.compile(r"step \d+ of (\d+): loss (\S+)")
HELD_OUT = re.compile(r"held out: (\d+) of (\d+) right")
BRIGHTEST = 16


def write_digits(path: Path, images: np.ndarray, labels: np.ndarray) -> Path:
    path.write_bytes(images.astype(np.float32).tobytes() + labels.astype(np.int32).tobytes())
    return path


def follow(command: list[str]) -> tuple[list[float], int, int]:
    """Runs the program behind a progress bar. Returns its losses, its right answers and the held-out count."""
    losses: list[float] = []
    bar, score = None, None
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as program:
        for line in program.stdout or []:
            score = HELD_OUT.match(line)
            if step := STEP.match(line):
                bar = bar or tqdm(total=int(step[1]), unit="step")
                losses.append(float(step[2]))
                bar.set_postfix_str(f"loss {losses[-1]:.4f}", refresh=False)
                bar.update()
    if bar is not None:
        bar.close()
    if program.returncode or not score:
        sys.exit(program.returncode or 1)
    return losses, int(score[1]), int(score[2])


def plot(losses: list[float], title: str, path: Path) -> None:
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.add_subplot(title=title, xlabel="step", ylabel="cross-entropy of the batch", yscale="log")
    axes.plot(range(1, len(losses) + 1), losses, linewidth=1)
    axes.grid(alpha=0.3)
    try:
        figure.savefig(path)
    except (OSError, ValueError) as error:
        sys.exit(f"error: can't write the plot to {path}: {error}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run example digits", description=__doc__)
    parser.add_argument("program", help=argparse.SUPPRESS)
    parser.add_argument("--epochs", type=int, default=6, help="%(default)s by default")
    parser.add_argument("--batch", type=int, default=32, help="%(default)s by default")
    parser.add_argument("--seed", type=int, default=0, help="of the first weights and the order of the images")
    parser.add_argument("--plot", type=Path, default=Path("loss.png"), help="where the plot goes (%(default)s)")
    parser.add_argument("--device", help="as in vulkan or cuda:#1")
    arguments = parser.parse_args()
    if arguments.device:
        os.environ["GPUCORE_DEVICE"] = arguments.device

    images, labels = load_digits(return_X_y=True)
    parts = train_test_split(images / BRIGHTEST, labels, test_size=0.2, stratify=labels, random_state=0)
    with tempfile.TemporaryDirectory() as folder:
        files = [write_digits(Path(folder, name), *parts[i::2]) for i, name in enumerate(("training", "held-out"))]
        words = [arguments.program, *files, arguments.epochs, arguments.batch, arguments.seed]
        losses, right, count = follow([str(word) for word in words])
    title = f"{right / count:.1%} of {count} held-out digits are right"
    print(title)
    plot(losses, title, arguments.plot)
    print(f"The loss is plotted in {arguments.plot}")


if __name__ == "__main__":
    main()
