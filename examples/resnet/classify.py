#!/usr/bin/env python3
"""Says what is in some photos. This fetches the weights and the classes' names, and then becomes the C program."""

import argparse
import os
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "models"))

import hub

DEFAULT_MODEL = "timm/resnet18.a1_in1k"
MODEL_WITH_IMAGENET_NAMES = "microsoft/resnet-50"  # timm's models come without them


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run example resnet", description=__doc__)
    parser.add_argument("program", help=argparse.SUPPRESS)
    parser.add_argument("photos", nargs="+", metavar="photo")
    parser.add_argument("--model", default=DEFAULT_MODEL, help="a folder, or a name on Hugging Face (%(default)s)")
    parser.add_argument("--labels", help='JSON whose "id2label" names the classes; ImageNet\'s by default')
    parser.add_argument("--type", default="f16", help="f32, or f16 (the default)")
    parser.add_argument("--device", help="as in vulkan or cuda:#1")
    parser.add_argument("--measure", action="store_true", help="also print the time and energy, and their predictions")
    arguments = parser.parse_intermixed_args()

    folder = hub.model_folder(arguments.model)
    labels = arguments.labels or hub.fetch(MODEL_WITH_IMAGENET_NAMES, "config.json")
    options = [f"--labels={labels}", f"--type={arguments.type}"]
    options += [f"--device={arguments.device}"] if arguments.device else []
    options += ["--measure"] if arguments.measure else []
    os.execv(arguments.program, [arguments.program, *options, "--", folder, *arguments.photos])


if __name__ == "__main__":
    main()
