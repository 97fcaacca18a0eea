"""Usage: digits.py PROGRAM [CASE...]. The example that trains a CNN follows PyTorch, and learns."""

import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import torch
from torch import nn

sys.path.append(str(Path(__file__).resolve().parents[2] / "bench/training"))

import twin

SCRIPT = Path(__file__).resolve().parents[2] / "examples/digits/train.py"
PROGRAM = sys.argv.pop(1)


class Digits(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def output_of(self, *command):
        run = subprocess.run([str(word) for word in command], capture_output=True, text=True, check=False)
        self.assertEqual(run.returncode, 0, run.stderr)
        return run.stdout

    def test_the_loss_follows_pytorchs_for_20_steps(self):
        """The data is one batch, so the order in which the program takes it makes no difference."""
        torch.manual_seed(1)
        steps, batch, data, weights = 20, 32, self.folder / "data", self.folder / "weights"
        images, labels = torch.rand(batch, 1, 8, 8), torch.randint(10, (batch,), dtype=torch.int32)
        data.write_bytes(images.numpy().tobytes() + labels.numpy().tobytes())
        output = self.output_of(PROGRAM, data, data, steps, batch, 3, weights)
        self.assertEqual(output, self.output_of(PROGRAM, data, data, steps, batch, 3), "a second run differs")

        layers = (
            twin.convolution(1, 32, 3, 1),
            nn.ReLU(),
            nn.MaxPool2d(2),
            twin.Block(32, 32, 1),
            twin.classifier(32, 10),
        )
        model, losses = nn.Sequential(*layers).double(), []
        with weights.open("rb") as file:
            twin.read_parameters(file, model)
        optimiser = torch.optim.SGD(model.parameters(), 0.05, momentum=0.9)
        for step in range(steps):
            optimiser.param_groups[0]["lr"] = 0.05 * (steps - step) / steps
            optimiser.zero_grad()
            loss = nn.functional.cross_entropy(model(images.double()), labels.long())
            loss.backward()
            optimiser.step()
            losses.append(loss.item())
        torch.testing.assert_close(
            [float(loss) for loss in re.findall(r"loss (\S+)", output)], losses, rtol=1e-3, atol=0
        )
        self.assertLess(losses[-1], 0.7 * losses[0])
        right = (model.eval()(images.double()).argmax(1) == labels).sum().item()
        self.assertIn(f"held out: {right} of {batch} right", output)

    def test_it_gets_97_percent_of_the_held_out_digits(self):
        plot = self.folder / "loss.png"
        output = self.output_of(sys.executable, "-B", SCRIPT, PROGRAM, "--plot", plot)
        self.assertGreaterEqual(float(re.match(r"([\d.]+)% of 360", output)[1]), 97)
        self.assertTrue(plot.read_bytes().startswith(b"\x89PNG"))


if __name__ == "__main__":
    unittest.main()
