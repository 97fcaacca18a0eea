"""Fetches a model from Hugging Face. Each file is asked for by name, since some mirrors can't list a repository."""

import json
import re
import sys
from collections.abc import Iterable
from pathlib import Path

from huggingface_hub import errors, hf_hub_download

TOKENISER_FILES = (
    "tokenizer.json",
    "tokenizer.model",
    "tokenizer_config.json",
    "special_tokens_map.json",
    "added_tokens.json",
    "vocab.json",
    "merges.txt",
    "chat_template.jinja",
    "generation_config.json",
)


def fetch(model: str, file: str, is_optional: bool = False) -> Path | None:
    """None if an optional file is absent, or is not in the cache while offline."""
    try:
        return Path(hf_hub_download(model, file))
    except (OSError, ValueError, errors.EntryNotFoundError) as error:
        status = getattr(getattr(error, "response", None), "status_code", None)
        if is_optional and (isinstance(error, errors.EntryNotFoundError) or status == 404):
            return None
        sys.exit(f"error: {model} is not a folder, and its {file} can't be fetched from Hugging Face: {error}")


def shards_in(index: Path) -> list[str]:
    try:
        shards = sorted(set(json.loads(index.read_bytes())["weight_map"].values()))
        if shards and all(re.fullmatch(r"model[\w.-]*\.safetensors", shard) for shard in shards):
            return shards
    except (ValueError, KeyError, TypeError, AttributeError):
        pass
    sys.exit(f"error: {index} must have a weight_map that names files such as model-00001-of-00002.safetensors")


def model_folder(model: str, optional_files: Iterable[str] = ()) -> Path:
    """The folder of that name, or else one with the model's config, its weights and those files that it has."""
    if Path(model).is_dir():
        return Path(model)
    fetch(model, "config.json")
    for file in optional_files:
        fetch(model, file, is_optional=True)
    weights = fetch(model, "model.safetensors", is_optional=True)
    if not weights:
        index = fetch(model, "model.safetensors.index.json", is_optional=True)
        for shard in shards_in(index) if index else ["model.safetensors"]:
            weights = fetch(model, shard)
    assert weights
    return weights.parent
