"""The examples on the published models, against transformers and timm. It downloads about 320 MB."""

import subprocess
import sys
from pathlib import Path

import harness
import timm
import tiny_llama
import torch
from matplotlib.cbook import get_sample_data
from PIL import Image
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
sys.path.append(str(EXAMPLES / "models"))

import hub  # noqa: E402

LLAMA, RESNET = "HuggingFaceTB/SmolLM2-135M-Instruct", "timm/resnet18.a1_in1k"


def run_script(script: str, program: str, *arguments: str) -> str:
    command = [sys.executable, str(EXAMPLES / script), harness.PROGRAMS[program], *arguments]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


class Llama(harness.ExampleTest):
    def test_greedy_tokens(self) -> None:
        folder = hub.model_folder(LLAMA, hub.TOKENISER_FILES)
        tokeniser = AutoTokenizer.from_pretrained(folder)
        question = 'Why is the sky "blue"; $(is it) café-coloured on Mars?'
        inputs = tokeniser.apply_chat_template(
            [{"role": "user", "content": question}], add_generation_prompt=True, return_tensors="pt", return_dict=True
        )
        model = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
        result = model.generate(
            **inputs, max_new_tokens=16, do_sample=False, output_logits=True, return_dict_in_generate=True
        )
        prompt = inputs["input_ids"][0].tolist()
        expected = result.sequences[0, len(prompt) :].tolist()

        self.assertEqual(len(expected), 16)
        self.assertEqual(self.generate(folder, prompt, "--type=f32", "--tokens=16"), expected)
        self.assert_logits(torch.cat(result.logits), 1e-3)
        answer = run_script("llama/chat.py", "llama", question, "--type=f32", "--tokens=16")
        self.assertEqual(answer, tokeniser.decode(expected) + "\n")

    def test_every_type_answers_and_stops(self) -> None:
        for weight_type in ("f16", "q8_0", "q4_0"):
            with self.subTest(weight_type):
                answer = run_script("llama/chat.py", "llama", "What is the capital of France?", f"--type={weight_type}")
                self.assertIn("Paris", answer)
                self.assertLess(len(answer), 600)

    def test_tiny_reference(self) -> None:
        """The other tests' reference is itself right."""
        for config in (tiny_llama.AWKWARD, tiny_llama.ROUND):
            weights, tokens = tiny_llama.random_weights(config), list(range(100))
            tiny_llama.save(self.folder, config, weights)
            model = AutoModelForCausalLM.from_config(AutoConfig.from_pretrained(self.folder), dtype=torch.float32)
            model.load_state_dict(weights, strict=not config["tie_word_embeddings"])
            error = model(torch.tensor([tokens])).logits[0] - tiny_llama.logits(config, weights, "f32", tokens)
            self.assertLess(error.abs().max().item(), 1e-3)


class ResNet(harness.ExampleTest):
    def setUp(self) -> None:
        super().setUp()
        self.model = timm.create_model(f"hf-hub:{RESNET}", pretrained=True).eval().requires_grad_(False)
        self.prepare = timm.data.create_transform(**timm.data.resolve_model_data_config(self.model))
        self.photo = str(get_sample_data("grace_hopper.jpg", asfileobj=False))

    def test_logits(self) -> None:
        """Decoders of JPEG and scalers differ in the last bit, so both sides get a PNG that needs no scaling."""
        scaled, path = Image.open(self.photo).resize((235, 275)), self.folder / "scaled.png"
        scaled.save(path)
        self.succeed("resnet", "--type=f32", hub.model_folder(RESNET), path)
        self.assert_logits(self.model(self.prepare(scaled)[None]), 1e-3)

    def test_top_five_of_a_photo(self) -> None:
        """The scalers differ by enough to swap two classes that are almost tied."""
        shares = 100 * self.model(self.prepare(Image.open(self.photo))[None])[0].softmax(0)
        lines = run_script("resnet/classify.py", "resnet", self.photo).splitlines()[1:6]
        for line, share in zip(lines, shares.topk(5).values.tolist(), strict=True):
            percentage, number, name = line.split(maxsplit=2)
            self.assertAlmostEqual(float(percentage.rstrip("%")), share, delta=share / 10)
            self.assertAlmostEqual(shares[int(number)].item(), share, delta=share / 10)
            self.assertEqual(name, timm.data.ImageNetInfo().index_to_description(int(number)))


if __name__ == "__main__":
    harness.main()
