"""Usage: operations.py LIBRARY [CASE...]. The operations for training, against PyTorch's autograd on the CPU in f64."""

import ctypes
import os
import sys
import unittest
from ctypes import POINTER, byref, c_double, c_int, c_int64, c_size_t
from pathlib import Path

import torch
from torch.nn import functional

sys.path.append(str(Path(__file__).resolve().parents[1] / "pytorch"))

import binding
from binding import Device, GpucoreError, NormOptions, PoolOptions, SoftmaxOptions, Tensor
from harness import open_or_skip, run_tests

SUM, MEAN, MIN, MAX = 1, 2, 4, 5
RELU, GELU = 1, 2
REDUCTIONS = {"mean": 0, "sum": 1, "none": 2}
F16, BF16, F32, F64 = torch.float16, torch.bfloat16, torch.float32, torch.float64
TOLERANCES = {F16: 1e-3, BF16: 8e-3, F32: 1e-5, F64: 1e-12}
binding.TYPES.setdefault(F64, 4)


class BatchNormOptions(ctypes.Structure):
    _fields_ = (
        ("epsilon", c_double),
        *((name, Tensor) for name in ("weight", "bias", "running_mean", "running_variance")),
        ("momentum", c_double),
        ("is_inference", c_int),
        ("statistics", Tensor),
        ("residual", Tensor),
        ("activation", c_int),
    )


class NormGradients(ctypes.Structure):
    _fields_ = tuple((name, Tensor) for name in ("weight", "bias", "residual"))


class LossOptions(ctypes.Structure):
    _fields_ = (
        ("reduction", c_int),
        ("label_smoothing", c_double),
        ("class_weights", Tensor),
        ("ignored_label", POINTER(c_int64)),
        ("loss_gradient", Tensor),
    )


def random(*shape, dtype=F32):
    return torch.randn(shape, dtype=F64).to(dtype)


def channels_last(tensor):
    return tensor.movedim(1, -1).contiguous().movedim(-1, 1)


def exact(*tensors):
    return [tensor.double().clone().requires_grad_() for tensor in tensors]


class Case(unittest.TestCase):
    """On the device, a tensor has NaN before and after it. While `is_awkward`, it also has gaps, and runs backwards."""

    device: Device
    is_cpu: bool

    def setUp(self):
        torch.manual_seed(1)
        self.is_awkward = False
        self.storage = {}

    def only_if_thorough(self):
        if self.is_cpu and "GPUCORE_TEST_CASES" not in os.environ:
            self.skipTest("on a CPU it needs GPUCORE_TEST_CASES, as each kernel takes a second to compile")

    def upload(self, tensor):
        gap, margin = (2, 1) if self.is_awkward else (1, 16)
        storage = torch.full((gap * tensor.numel() + 2 * margin,), torch.nan if tensor.is_floating_point() else -7)
        storage = storage.to(tensor.dtype)
        placed = storage.as_strided(tensor.shape, [gap * stride for stride in tensor.stride()], margin)
        flipped = [-1] if self.is_awkward and tensor.dim() else []
        placed.copy_(tensor.flip(flipped))
        whole, view = self.device.upload(storage), Tensor()
        view.buffer, view.type, view.rank = whole.buffer, whole.type, tensor.dim()
        view.shape[: view.rank], view.strides[: view.rank] = placed.shape, placed.stride()
        if flipped:
            margin += (placed.shape[-1] - 1) * placed.stride(-1)
            view.strides[view.rank - 1] *= -1
        view.offset = margin * tensor.element_size()
        self.storage[view.buffer] = (storage, placed, flipped)
        return view

    def output_like(self, tensor, dtype=None):
        return self.upload(torch.full_like(tensor.detach(), torch.nan, dtype=dtype))

    def read(self, view):
        storage, placed, flipped = self.storage[view.buffer]
        self.device.move("read", view, storage)
        result = placed.flip(flipped).clone()
        placed.fill_(torch.nan)
        self.assertTrue(storage.isnan().all(), "something was written outside the view")
        return result

    def call(self, operation, *arguments):
        arguments = [self.upload(item) if isinstance(item, torch.Tensor) else item for item in arguments]
        by_value = (Tensor, int, type(None))
        self.device.call(
            operation, self.device.queue, *(item if isinstance(item, by_value) else byref(item) for item in arguments)
        )

    def check(self, view, expected, slack=1):
        """The tolerance is a share of the largest value."""
        actual, expected = self.read(view), expected.detach()
        size = expected.nan_to_num(0, 0, 0).abs().max().item() if expected.numel() else 0
        tolerance = slack * TOLERANCES[actual.dtype] * size
        torch.testing.assert_close(actual.double(), expected, rtol=0, atol=tolerance, equal_nan=True)

    def refused(self, words, operation, *arguments):
        with self.assertRaisesRegex(GpucoreError, words):
            self.call(operation, *arguments)


class BatchNorm(Case):
    def agree(self, x, *, is_fused=False, is_inference=False, slack=1):
        real = F64 if x.dtype == F64 else F32
        dy, residual = torch.randn_like(x), torch.randn_like(x)
        weight, bias, mean, variance = (random(x.shape[1], dtype=real) for _ in range(4))
        running = [mean.double().clone(), variance.double().abs()]
        inputs = exact(x, weight, bias, residual)
        y = functional.batch_norm(inputs[0], *running, *inputs[1:3], not is_inference, 0.25, 1e-3)
        y = (y + inputs[3]).relu() if is_fused else y
        expected = torch.autograd.grad(y, inputs if is_fused else inputs[:3], dy.double())

        vectors = [self.upload(vector) for vector in (weight, bias, mean, variance.abs())]
        options = BatchNormOptions(1e-3, *vectors, 0.25, is_inference, self.upload(random(2, x.shape[1], dtype=real)))
        if is_fused:
            options.residual, options.activation = self.upload(residual), RELU
        output, gradients = self.output_like(x), [self.output_like(like) for like in (x, weight, bias, x)]
        self.call("batch_norm", output, x, options)
        self.call("batch_norm_gradient", gradients[0], dy, x, NormGradients(*gradients[1 : len(expected)]), options)
        running = [statistic.to(real).double() for statistic in running]
        for view, right in zip((output, *vectors[2:], *gradients), (y, *running, *expected), strict=False):
            self.check(view, right, slack)

    def test_channels_last_with_a_residual_and_relu(self):
        self.agree(channels_last(random(3, 72, 23, 19, dtype=F16)), is_fused=True)

    def test_channels_first_far_from_zero_or_huge(self):
        self.agree(random(3, 5, 8, 4) + 100, slack=10)
        self.agree(random(3, 5, 8, 4) * 1e30)

    def test_no_images(self):
        x, sums = random(0, 5, 8, 4), [self.upload(random(5)) for _ in range(2)]
        options = BatchNormOptions(statistics=self.upload(random(2, 5)))
        self.call("batch_norm", x, x, options)
        self.call("batch_norm_gradient", x, x, x, NormGradients(*sums), options)
        for view in sums:
            self.check(view, torch.zeros(5, dtype=F64))

    def test_other_types_and_layouts(self):
        self.only_if_thorough()
        self.agree(random(2, 3, 300, 200, dtype=BF16), is_fused=True)
        self.agree(channels_last(random(9, 16, 60, 70, dtype=BF16) * 1e30))
        self.agree(random(7, 33, dtype=F64))
        self.agree(channels_last(random(4, 8, 9, 5, 3)), is_fused=True, is_inference=True)
        self.is_awkward = True
        self.agree(channels_last(random(40, 3, 9, 11)), is_fused=True)

    def test_refusals(self):
        x, vector = random(4, 3), random(3)
        view, wrong = self.upload(x), self.upload(random(4))
        self.refused("no axis 1", "batch_norm", vector, vector, None)
        self.refused("more than one value", "batch_norm", x[:1], x[:1], None)
        self.refused(r"the weight is \[4\], but must be \[3\]", "batch_norm", x, x, BatchNormOptions(weight=wrong))
        self.refused("the running mean must be given", "batch_norm", x, x, BatchNormOptions(is_inference=1))
        self.refused("overlaps the residual", "batch_norm", view, x, BatchNormOptions(residual=view))
        self.refused("only activation", "batch_norm", x, x, BatchNormOptions(activation=GELU))
        self.refused("the momentum", "batch_norm", x, x, BatchNormOptions(momentum=2))
        self.refused("the statistics must be given", "batch_norm_gradient", x, x, x, None, None)
        self.refused("must be floating-point", "batch_norm", x, x.int(), None)


class Rows(Case):
    def agree_on_norm(self, name, x, axis):
        dy, weight = torch.randn_like(x), random(x.shape[axis], dtype=x.dtype)
        inputs = exact(x, weight, weight)
        rows = inputs[0].movedim(axis, -1)
        rows = rows - rows.mean(-1, keepdim=True) if name == "layer" else rows
        y = rows * (rows.square().mean(-1, keepdim=True) + 1e-5).rsqrt() * inputs[1] + inputs[2]
        expected = torch.autograd.grad(y.movedim(-1, axis), inputs, dy.double())
        gradients, options = (
            [self.output_like(like) for like in (x, weight, weight)],
            NormOptions(0, self.upload(weight)),
        )
        self.call(f"{name}_norm_gradient", gradients[0], dy, x, axis, NormGradients(*gradients[1:]), options)
        for view, right in zip(gradients, expected, strict=True):
            self.check(view, right)

    def agree_on_softmax(self, name, x, axis, *, is_causal=False):
        dy, (inputs,) = torch.randn_like(x), exact(x)
        hidden = torch.ones_like(x, dtype=torch.bool).triu(1) & is_causal
        y = getattr(functional, name)((inputs * 0.5).masked_fill(hidden, -torch.inf), axis)
        (expected,) = torch.autograd.grad(y, inputs, dy.double().masked_fill(hidden, 0))
        in_place, options = self.upload(dy.masked_fill(hidden, torch.nan)), SoftmaxOptions(0.5, causal=is_causal)
        self.call(f"{name}_gradient", in_place, in_place, y.detach().to(x.dtype), axis, options)
        self.check(in_place, expected, slack=2)

    def test_layer_norm_with_no_scratch_memory(self):
        self.device.call("queue_limit_scratch", self.device.queue, c_size_t(0))
        self.addCleanup(self.device.call, "queue_limit_scratch", self.device.queue, c_size_t(64 << 20))
        self.agree_on_norm("layer", random(30, 11, 72), -1)

    def test_softmax(self):
        self.agree_on_softmax("softmax", random(3, 21, 50), 1)
        self.agree_on_softmax("log_softmax", random(2, 24, 24), -1, is_causal=True)

    def test_other_types_and_layouts(self):
        self.only_if_thorough()
        self.agree_on_norm("rms", random(5, 70000, dtype=BF16) * 1e25, 1)
        self.agree_on_norm("rms", random(4, 13, 6, dtype=F64), 1)
        self.agree_on_norm("layer", random(0, 8), 1)
        self.agree_on_softmax("softmax", random(3, 40, 40, dtype=F16), 2, is_causal=True)
        self.agree_on_softmax("log_softmax", random(2, 300001, dtype=F64), 1)
        self.is_awkward = True
        self.agree_on_norm("layer", random(9, 5, 33).transpose(0, 1), 2)

    def test_refusals(self):
        x = random(4, 3)
        view, gradients = self.upload(x), NormGradients(self.upload(random(3)))
        self.refused("no axis 2", "softmax_gradient", x, x, x, 2, None)
        self.refused(r"dy is \[3, 4\]", "softmax_gradient", x, x.T, x, 0, None)
        self.refused("dx overlaps dy", "layer_norm_gradient", view, view, x, 1, gradients, None)


class CrossEntropy(Case):
    def agree(self, logits, targets, reduction="mean", smoothing=0.0, *, has_weights=False, ignored=-100):
        weights, (inputs,) = random(logits.shape[1]).abs(), exact(logits)
        loss = functional.cross_entropy(
            inputs,
            targets.double() if targets.is_floating_point() else targets.long(),
            weights.double() if has_weights else None,
            ignore_index=ignored,
            reduction=reduction,
            label_smoothing=smoothing,
        )
        loss_gradient = torch.randn(loss.shape)
        options = LossOptions(REDUCTIONS[reduction], smoothing, loss_gradient=self.upload(loss_gradient))
        if has_weights:
            options.class_weights = self.upload(weights)
        if ignored != -100:
            options.ignored_label = ctypes.pointer(c_int64(ignored))
        output, gradient = self.output_like(loss, F64 if logits.dtype == F64 else F32), self.output_like(logits)
        self.call("cross_entropy", output, logits, targets, 1, options)
        self.call("cross_entropy_gradient", gradient, logits, targets, 1, options)
        self.check(output, loss)
        self.check(gradient, torch.autograd.grad(loss, inputs, loss_gradient.double())[0])

    def test_labels_with_weights_smoothing_and_an_ignored_one(self):
        labels = torch.randint(7, (3, 50))
        self.agree(random(3, 7, 50) * 5 - 1000, labels, "mean", 0.1, has_weights=True, ignored=2)

    def test_a_label_out_of_range_is_reported(self):
        logits, labels = random(3, 40), torch.tensor([5, -100, 39])
        logits[0, 6] = -torch.inf
        self.agree(logits, labels, "none")
        for wrong in (40, -1, 1 << 32):
            labels[0], output = wrong, self.upload(random(3))
            self.call("cross_entropy", output, logits, labels, 1, LossOptions(REDUCTIONS["none"]))
            self.refused("label of the cross-entropy is out of range", "queue_wait")
            self.assertEqual(self.read(output).isnan().tolist(), [True, False, False])

    def test_other_types_and_layouts(self):
        self.only_if_thorough()
        self.agree(random(5, 50000, dtype=BF16), torch.randint(50000, (5,), dtype=torch.int32))
        self.agree(channels_last(random(2, 4, 200, 300)), torch.randint(4, (2, 200, 300)), has_weights=True)
        self.agree(random(9, 12, dtype=F64), random(9, 12).softmax(1), "sum", 0.25, has_weights=True)
        self.agree(random(4, 3), torch.full((4,), -100))
        self.agree(random(1, 1), torch.zeros(1, dtype=torch.int64))
        self.agree(random(0, 3), torch.zeros(0, dtype=torch.int64))
        self.is_awkward = True
        self.agree(random(6, 9, 5), torch.randint(9, (6, 5)), "none")

    def test_refusals(self):
        logits, labels, loss = random(4, 3), torch.zeros(4, dtype=torch.int64), random(1)
        self.refused(r"the labels is \[3\], but must be \[4\]", "cross_entropy", loss, logits, labels[:3], 1, None)
        self.refused("has one element unless", "cross_entropy", random(4), logits, labels, 1, None)
        self.refused("label_smoothing", "cross_entropy", loss, logits, labels, 1, LossOptions(0, 1.5))
        self.refused("no classes", "cross_entropy", loss, random(4, 0), labels, 1, None)


class Pooling(Case):
    def agree(self, how, x, window, stride, padding, *, ceil_mode=False, **more):
        (inputs,) = exact(x)
        pool = getattr(functional, f"{'max' if how in (MAX, MIN) else 'avg'}_pool{len(window)}d")
        sign = -1 if how == MIN else 1
        y = sign * pool(sign * inputs.contiguous(), window, stride, padding, ceil_mode=ceil_mode, **more)
        dy = torch.randn_like(y.detach(), dtype=x.dtype)
        dy = channels_last(dy) if x.stride(1) == 1 else dy
        dilation, counts_padding = more.get("dilation", ()), more.get("count_include_pad", False)
        dx, options = (
            self.output_like(x),
            PoolOptions(window, stride, dilation, padding, padding, counts_padding, ceil_mode),
        )
        self.call("pool_gradient", dx, dy, x if how in (MAX, MIN) else Tensor(), how, options)
        self.check(dx, torch.autograd.grad(y, inputs, dy.double())[0])

    def test_max_with_ties_and_nan(self):
        x = random(2, 16, 9, 12).round().half()
        x[0, 0, 2, 2:4], x[1, 3] = torch.nan, -torch.inf
        self.agree(MAX, channels_last(x), (3, 3), (2, 2), (1, 1))

    def test_mean_with_an_overhang(self):
        self.agree(MEAN, random(2, 3, 8, 11), (3, 4), (2, 3), (1, 2), ceil_mode=True, count_include_pad=True)

    def test_other_windows(self):
        self.only_if_thorough()
        self.agree(MIN, random(2, 3, 7, 9, 8), (2, 3, 2), (1, 2, 3), (1, 1, 0), ceil_mode=True, dilation=(2, 2, 1))
        self.agree(MAX, channels_last(random(2, 4, 30, 21, dtype=F64)), (20, 20), (3, 1), (0, 5))
        self.agree(SUM, channels_last(random(3, 8, 7, 7, dtype=BF16)), (7, 7), (7, 7), (0, 0), divisor_override=1)
        self.is_awkward = True
        self.agree(MEAN, random(2, 3, 20), (5,), (7,), (2,), count_include_pad=False)

    def test_refusals(self):
        x, dy, options = random(1, 2, 8), random(1, 2, 4), PoolOptions((2,))
        self.refused("x must be given", "pool_gradient", x, dy, Tensor(), MAX, options)
        self.refused(r"\[1, 2, 3\]", "pool_gradient", x, random(1, 2, 3), x, MAX, options)
        self.refused("must give the window", "pool_gradient", x, dy, x, MAX, None)


class Huge(Case):
    """One image, repeated past 2^31 elements on a GPU. The last copy must have that image's gradient."""

    def setUp(self):
        super().setUp()
        self.only_if_thorough()
        self.image, self.dy = (channels_last(random(1, 64, 8, dtype=F16)) for _ in range(2))
        self.count = 3 if self.is_cpu else (1 << 22) + 3
        self.x, self.dx = self.new_images(), self.new_images()
        self.call("convert", self.x, self.image, None)

    def new_images(self):
        buffer, view = ctypes.c_void_p(), self.repeated(self.image)
        size = self.count * self.image.numel() * 2
        try:
            self.device.call("buffer_create", self.device.handle, c_size_t(size), byref(buffer))
        except GpucoreError as error:
            if "the largest buffer" not in str(error):
                raise
            self.skipTest(str(error))
        self.addCleanup(self.device.library.gpucore_buffer_destroy, buffer)
        view.buffer, view.offset, view.strides[0] = buffer, 0, self.image.numel()
        return view

    def repeated(self, tensor):
        view = self.upload(tensor)
        view.shape[0], view.strides[0] = self.count, 0
        return view

    def check_last(self, function, dy):
        (inputs,) = exact(self.image)
        last, output = Tensor.from_buffer_copy(self.dx), self.output_like(self.image)
        last.shape[0], last.offset = 1, (self.count - 1) * self.image.numel() * 2
        self.call("convert", output, last, None)
        self.check(output, torch.autograd.grad(function(inputs), inputs, dy)[0])

    def test_each_gradient(self):
        dy, bias = self.repeated(self.dy), self.upload(random(64))
        options = BatchNormOptions(statistics=self.upload(random(2, 64)))
        self.call("batch_norm", self.dx, self.x, options)
        self.call("batch_norm_gradient", self.dx, dy, self.x, None, options)
        self.check_last(lambda x: functional.batch_norm(x, None, None, training=True), self.dy.double())

        self.call("layer_norm_gradient", self.dx, dy, self.x, 1, NormGradients(bias=bias), None)
        self.check_last(lambda x: functional.layer_norm(x.mT, (64,)).mT, self.dy.double())
        self.check(bias, self.dy.double().sum((0, 2)) * self.count)

        labels, options = torch.randint(64, (1, 8)), LossOptions(REDUCTIONS["sum"])
        self.call("cross_entropy_gradient", self.dx, self.x, self.repeated(labels), 1, options)
        self.check_last(lambda x: functional.cross_entropy(x, labels, reduction="sum"), None)

        pooled = channels_last(self.dy[..., :4])
        self.call("pool_gradient", self.dx, self.repeated(pooled), self.x, MAX, PoolOptions((2,)))
        self.check_last(lambda x: functional.max_pool1d(x, 2), pooled.double())


if __name__ == "__main__":
    Case.device = open_or_skip(sys.argv[1])
    Case.is_cpu = Case.device.name.startswith(("pthread", "cpu", "llvmpipe"))
    run_tests(Case.device)
