"""Bad files, prompts and options end the examples with a message that says what is wrong."""

import harness
import tiny_llama
import tiny_resnet
import torch
from files import save_ppm, save_safetensors


class RefusalTest(harness.ExampleTest):
    def assert_refused(self, message: str, program: str, *arguments: object, tokens: object = "1 2 3") -> None:
        run = self.attempt(program, *arguments, tokens=tokens)
        self.assertEqual((run.returncode, run.stdout), (1, ""), run.stderr)
        self.assertRegex(run.stderr, f"error: .*{message}")


class Llama(RefusalTest):
    def setUp(self) -> None:
        super().setUp()
        self.weights = tiny_llama.random_weights(tiny_llama.AWKWARD)
        tiny_llama.save(self.folder, tiny_llama.AWKWARD, self.weights)
        self.shards = sorted(self.folder.glob("*.safetensors"))

    def test_missing_files(self) -> None:
        self.shards[0].unlink()
        self.assert_refused("model.embed_tokens.weight is missing", "llama", "--type=f32", self.folder)
        self.shards[1].unlink()
        self.assert_refused("has no model.safetensors", "llama", self.folder)
        self.assert_refused("can't read .*config.json: No such file", "llama", self.folder / "elsewhere")

    def test_damaged_weights(self) -> None:
        whole = self.shards[0].read_bytes()
        for content, message in [
            (b"", "is empty"),
            (whole[:5], "is not a safetensors file"),
            (b"version 1, a pointer to a large file", "is not a safetensors file"),
            (whole[:100], "is truncated: it ends within its index"),
            (whole[:-1], "is truncated: it ends before"),
            (whole.replace(b'"dtype":', b'"dtype" '), "its index is not JSON"),
            (whole.replace(b'"BF16"', b'"I16" '), "is I16, but must be F32, F16 or BF16"),
            (whole.replace(b'"BF16"', b'"F32" '), "don't fit its shape"),
        ]:
            with self.subTest(message):
                self.shards[0].write_bytes(content)
                self.assert_refused(message, "llama", "--type=f32", self.folder)

    def test_mismatched_config(self) -> None:
        cases: list[tuple[tiny_llama.Config, str]] = [
            ({"vocab_size": 99}, r"embed_tokens.weight is \[101, 64\], but should be \[99, 64\]"),
            ({"num_hidden_layers": 2}, "more than its 2 layers"),
            ({"num_hidden_layers": 4}, "model.layers.3.input_layernorm.weight is missing"),
            ({"model_type": "gpt2"}, "model_type is gpt2"),
            ({"hidden_size": None}, "must give hidden_size"),
            ({"hidden_size": 1e12}, "is no size"),
            ({"num_key_value_heads": 3}, "4 heads can't share 3"),
            ({"head_dim": 21}, "must be even"),
            ({"attention_bias": True}, "biases"),
            ({"rope_scaling": {"rope_type": "yarn"}}, "rope_type is yarn"),
        ]
        for change, message in cases:
            with self.subTest(message):
                tiny_llama.save(self.folder, tiny_llama.AWKWARD | change, self.weights)
                self.assert_refused(message, "llama", "--type=f32", self.folder)

    def test_prompts(self) -> None:
        self.assert_refused("too long: it has 1024 tokens", "llama", self.folder, tokens=[1] * 1024)
        self.assert_refused("too long: it has 5000 tokens", "llama", self.folder, tokens=[1] * 5000)
        self.assert_refused("the prompt is empty", "llama", self.folder, tokens="")
        self.assert_refused("from 0 to 100, not '101'", "llama", self.folder, tokens="101")

    def test_options(self) -> None:
        self.assert_refused("no type 'q5'", "llama", "--type=q5", self.folder)
        self.assert_refused("--tokens must be", "llama", "--tokens=0", self.folder)
        self.assert_refused("only 3 layers", "llama", *["--device=opencl"] * 4, self.folder)
        tiny_llama.save(self.folder, tiny_llama.AWKWARD | {"intermediate_size": 100}, self.weights)
        self.assert_refused("can't be quantised", "llama", "--type=q4_0", self.folder)


class ResNet(RefusalTest):
    def setUp(self) -> None:
        super().setUp()
        self.weights = tiny_resnet.random_network().state_dict()
        self.path, self.photo = self.folder / "model.safetensors", self.folder / "photo.ppm"
        save_ppm(self.photo, tiny_resnet.random_photo(3, 40))

    def test_images(self) -> None:
        self.assert_refused("can't read .*absent.jpg: No such file", "resnet", self.folder, self.folder / "absent.jpg")
        self.assert_refused("it is not a file", "resnet", self.folder, self.folder)
        for content in (b"no picture", b"\xff\xd8\xff\xe0\x00\x10JFIF\x00"):
            self.photo.write_bytes(content)
            self.assert_refused("can't read .*photo.ppm as a JPEG", "resnet", self.folder, self.photo)

    def test_weights(self) -> None:
        arguments = ("resnet", "--type=f32", self.folder, self.photo)
        self.assert_refused("has no model.safetensors", *arguments)
        save_safetensors(self.path, self.weights | {"layer1.0.conv1.weight": torch.zeros(8, 8, 1, 1)})
        self.assert_refused(r"layer1.0.conv1.weight is \[8, 8, 1, 1\], but should be \[8, 8, 3, 3\]", *arguments)
        self.path.write_bytes(self.path.read_bytes()[:50000])
        self.assert_refused("is truncated", *arguments)
        save_safetensors(self.path, tiny_llama.random_weights(tiny_llama.AWKWARD))
        self.assert_refused("conv1.weight is missing", *arguments)


if __name__ == "__main__":
    harness.main()
