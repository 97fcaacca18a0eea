#!/usr/bin/env python3
"""Answers a prompt with a Llama.

This is only the text's side: it fetches the model, and runs the model's own tokeniser on both ends of the program.
"""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path

os.environ.setdefault("TRANSFORMERS_NO_ADVISORY_WARNINGS", "1")  # that PyTorch is absent
sys.path.append(str(Path(__file__).resolve().parents[1] / "models"))

import hub
import numpy
from transformers import AutoTokenizer, PreTrainedTokenizerBase, TextStreamer

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def load_tokeniser(folder: Path) -> PreTrainedTokenizerBase:
    try:
        return AutoTokenizer.from_pretrained(folder)
    except Exception as error:  # the tokenizers package raises nothing more specific
        sys.exit(f"error: {folder} has no usable tokeniser: {error}")


def encode(tokeniser: PreTrainedTokenizerBase, prompt: str, is_chat: bool) -> list[int]:
    if is_chat:
        messages = [{"role": "user", "content": prompt}]
        prompt = tokeniser.apply_chat_template(messages, add_generation_prompt=True, tokenize=False)
    return list(tokeniser.encode(prompt, add_special_tokens=not is_chat, verbose=False))


def stop_tokens(tokeniser: PreTrainedTokenizerBase, folder: Path) -> set[int]:
    settings = folder / "generation_config.json"
    named = json.loads(settings.read_bytes()).get("eos_token_id") if settings.exists() else None
    return {token for token in [tokeniser.eos_token_id, *numpy.ravel(named)] if token is not None}


def stream_answer(command: list[str], tokens: list[int], tokeniser: PreTrainedTokenizerBase) -> int:
    streamer = TextStreamer(tokeniser, skip_special_tokens=True)
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as program:
        assert program.stdin and program.stdout
        try:
            with program.stdin:
                print(*tokens, file=program.stdin)
        except BrokenPipeError:
            pass  # it has refused an option or the model, and said why
        report = []
        for line in program.stdout:
            if line.strip().isdigit():
                streamer.put(numpy.array([int(line)]))
            else:
                report.append(line)
    if report:
        streamer.end()
        print("\n", *report, sep="", end="", file=sys.stderr)
    return program.returncode


def main() -> int:
    parser = argparse.ArgumentParser(prog="./run example llama", description=__doc__, allow_abbrev=False)
    parser.add_argument("program", help=argparse.SUPPRESS)
    parser.add_argument("prompt")
    parser.add_argument("--model", default=DEFAULT_MODEL, help="a folder, or a name on Hugging Face (%(default)s)")
    parser.add_argument("--raw", action="store_true", help="continue the prompt, without the model's chat template")
    parser.add_argument("--type", default="f16", help="of the weights: f32, f16 (the default), q8_0 or q4_0")
    parser.add_argument("--device", action="append", default=[], help="as in vulkan or cuda:#1; may be repeated")
    parser.add_argument("--tokens", default="256", help="the most to generate (%(default)s)")
    arguments = parser.parse_args()

    folder = hub.model_folder(arguments.model, hub.TOKENISER_FILES)
    tokeniser = load_tokeniser(folder)
    tokens = encode(tokeniser, arguments.prompt, bool(tokeniser.chat_template) and not arguments.raw)
    command = [arguments.program, f"--type={arguments.type}", f"--tokens={arguments.tokens}"]
    command += [f"--device={device}" for device in arguments.device]
    command += [f"--stop={token}" for token in stop_tokens(tokeniser, folder)]
    return stream_answer([*command, "--", str(folder)], tokens, tokeniser)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
