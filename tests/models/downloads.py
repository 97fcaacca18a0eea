"""examples/models/hub.py, on a stand-in for huggingface_hub that can only fetch a file by its name."""

import json
import sys
import tempfile
import unittest
from pathlib import Path
from types import SimpleNamespace


class EntryNotFoundError(Exception):
    pass


def hf_hub_download(model, file):
    content = repository.get(file, EntryNotFoundError(file))
    if isinstance(content, Exception):
        raise content
    (snapshot / file).write_text(content)
    return str(snapshot / file)


def http_error(status):
    error = OSError(f"status {status}")
    error.response = SimpleNamespace(status_code=status)
    return error


def index_of(*shards):
    return json.dumps({"weight_map": {f"tensor {number}": shard for number, shard in enumerate(shards)}})


sys.modules["huggingface_hub"] = SimpleNamespace(
    hf_hub_download=hf_hub_download, errors=SimpleNamespace(EntryNotFoundError=EntryNotFoundError)
)
sys.path.append(str(Path(__file__).resolve().parents[2] / "examples/models"))
import hub  # noqa: E402

INDEX = "model.safetensors.index.json"
SHARDS = ["model-00001-of-00002.safetensors", "model-00002-of-00002.safetensors"]


def fetched_from(files):
    global repository, snapshot
    with tempfile.TemporaryDirectory() as folder:
        repository, snapshot = {"config.json": "{}"} | files, Path(folder)
        return {path.name for path in hub.model_folder("maker/model", hub.TOKENISER_FILES).iterdir()} - {"config.json"}


class Downloads(unittest.TestCase):
    def test_one_file_of_weights(self):
        files = {"model.safetensors": "", "tokenizer.json": "", "pytorch_model.bin": "", "vocab.json": http_error(404)}
        self.assertEqual(fetched_from(files), {"model.safetensors", "tokenizer.json"})

    def test_shards_are_found_through_their_index(self):
        files = {INDEX: index_of(*SHARDS, SHARDS[0])} | dict.fromkeys(SHARDS, "")
        self.assertEqual(fetched_from(files), {INDEX, *SHARDS})

    def test_failures_name_the_file(self):
        for files, words in [
            ({}, "its model.safetensors can't be fetched"),
            ({"config.json": http_error(403)}, "its config.json .* status 403"),
            ({"model.safetensors": "", "chat_template.jinja": http_error(500)}, "its chat_template.jinja"),
            ({INDEX: index_of(*SHARDS), SHARDS[0]: ""}, f"its {SHARDS[1]}"),
            ({INDEX: index_of("../model.safetensors")}, "must have a weight_map"),
            ({INDEX: "[]"}, "must have a weight_map"),
        ]:
            with self.subTest(words), self.assertRaisesRegex(SystemExit, words):
                fetched_from(files)


if __name__ == "__main__":
    unittest.main()
