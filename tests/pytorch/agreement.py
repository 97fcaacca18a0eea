"""Usage: agreement.py LIBRARY. Each operation means what PyTorch's does, which computes on the CPU in f64."""

import sys
import unittest
from ctypes import byref, c_double, c_size_t, c_void_p
from itertools import cycle, product

import torch
from binding import (
    AttentionOptions,
    ConvOptions,
    Device,
    Epilogue,
    NormOptions,
    PoolOptions,
    RopeOptions,
    SoftmaxOptions,
)
from harness import open_or_skip, run_tests
from torch.nn import functional

SUM, MEAN, PRODUCT, MIN, MAX, ARGMIN, ARGMAX, L1, L2, SUM_SQUARES, LOG_SUM_EXP = range(1, 12)
GELU = 2
HALVES = torch.float16, torch.bfloat16


def random(*shape: int) -> torch.Tensor:
    return torch.randn(shape)


def channels_last(tensor: torch.Tensor) -> torch.Tensor:
    return tensor.contiguous(memory_format=torch.channels_last)


def plain_attention(q, k, v, is_causal):
    k, v = (tensor.repeat_interleave(q.shape[1] // k.shape[1], 1) for tensor in (k, v))
    scores = q @ k.mT / q.shape[-1] ** 0.5
    is_later = torch.ones_like(scores, dtype=torch.bool).triu(k.shape[2] - q.shape[2] + 1)
    return scores.masked_fill(is_later & is_causal, -torch.inf).softmax(-1) @ v


def attention_by(function, q, k, v, dy, causal):
    """Gives y, dq, dk and dv."""
    inputs = [tensor.detach().requires_grad_() for tensor in (q, k, v)]
    y = function(*inputs, is_causal=causal)
    return [y.detach(), *torch.autograd.grad(y, inputs, dy)]


class Agreement(unittest.TestCase):
    device: Device

    def setUp(self) -> None:
        torch.manual_seed(1)

    def agree(self, expected: torch.Tensor, operation: str, *arguments: object) -> None:
        like = expected.detach().float() if expected.is_floating_point() else expected
        torch.testing.assert_close(self.device.run(operation, like, *arguments), like, rtol=1e-5, atol=3e-5)

    def agree_both_ways(self, x: torch.Tensor, w: torch.Tensor, padding: tuple[int, ...], **spacing: object) -> None:
        options = ConvOptions(pad_before=padding, pad_after=padding, **spacing)
        convolve = getattr(functional, f"conv{x.dim() - 2}d")
        exact_x, exact_w = x.double().requires_grad_(), w.double().requires_grad_()
        y = convolve(exact_x, exact_w, padding=padding, **spacing)
        dy = torch.randn_like(y, dtype=x.dtype)
        dx, dw = torch.autograd.grad(y, (exact_x, exact_w), dy.double())
        self.agree(y, "conv", x, w, options)
        self.agree(dx, "conv_data_gradient", dy, w, options)
        self.agree(dw, "conv_weight_gradient", x, dy, options)

    def test_convolution_and_its_gradients(self) -> None:
        self.agree_both_ways(random(2, 4, 20), random(6, 2, 3), (4,), stride=(3,), dilation=(2,), groups=2)
        self.agree_both_ways(random(2, 3, 5, 6, 7), random(4, 3, 2, 3, 2), (0, 1, 2), dilation=(2, 1, 1))

    def test_a_depthwise_convolution_in_f16(self) -> None:
        x = channels_last(random(2, 16, 10, 9).half())
        self.agree_both_ways(x, random(16, 1, 3, 3).half(), (1, 1), groups=16)

    def test_the_epilogue_after_uneven_padding(self) -> None:
        x, w, bias, residual = random(2, 3, 9, 8), random(5, 3, 3, 2), random(5), random(2, 5, 10, 8)
        y = functional.conv2d(functional.pad(x.double(), (0, 1, 2, 1)), w.double(), bias.double())
        epilogue = Epilogue(self.device.upload(bias), self.device.upload(residual), GELU)
        options = ConvOptions(pad_before=(2, 0), pad_after=(1, 1), epilogue=epilogue)
        self.agree(functional.gelu(y + residual), "conv", x, w, options)

    def test_a_transposed_convolution(self) -> None:
        x, w, bias = random(2, 4, 5, 6), random(4, 3, 4, 4), random(6)
        y = functional.conv_transpose2d(x.double(), w.double(), bias.double(), 2, 1, output_padding=1, groups=2)
        epilogue = Epilogue(self.device.upload(bias))
        options = ConvOptions((2, 2), pad_before=(1, 1), pad_after=(1, 1), groups=2, epilogue=epilogue)
        self.agree(y, "conv_data_gradient", x, w, options)

    def test_pooling(self) -> None:
        x = random(2, 4, 11, 9)
        self.agree(functional.max_pool2d(x, 2), "pool", x, MAX, PoolOptions((2, 2)))
        for counts in (False, True):
            options = PoolOptions((3, 3), (2, 1), pad_before=(1, 1), pad_after=(1, 1), count_padding=counts)
            y = functional.avg_pool2d(x.double(), 3, (2, 1), 1, count_include_pad=counts)
            self.agree(y, "pool", x, MEAN, options)

    def test_pooling_in_ceil_mode(self) -> None:
        # The last window overhangs, would start in the padding, or is longer than x.
        for size, window, stride, padding in ((4, 3, 2, 1), (5, 2, 2, 1), (2, 3, 2, 0), (70, 66, 9, 3)):
            x, pads = random(2, 4, size, size + 1), (padding, padding)
            for counts in (False, True):
                options = PoolOptions((window, window), (stride, stride), (1, 1), pads, pads, counts, ceil_mode=True)
                y = functional.avg_pool2d(x.double(), window, stride, padding, ceil_mode=True, count_include_pad=counts)
                self.agree(y, "pool", x, MEAN, options)
        x, dilated = random(2, 4, 12, 9), PoolOptions((3, 2), (2, 3), (2, 2), (1, 1), (1, 1), ceil_mode=True)
        self.agree(functional.max_pool2d(x, (3, 2), (2, 3), 1, 2, ceil_mode=True), "pool", x, MAX, dilated)

    def test_reductions(self) -> None:
        x = random(5, 30, 7)
        exact = x.double()
        expected = {
            SUM: exact.sum(1),
            MEAN: exact.mean(1),
            PRODUCT: exact.prod(1),
            MIN: exact.amin(1),
            MAX: exact.amax(1),
            ARGMIN: exact.argmin(1),
            ARGMAX: exact.argmax(1),
            L1: torch.linalg.vector_norm(exact, 1, 1),
            L2: torch.linalg.vector_norm(exact, 2, 1),
            SUM_SQUARES: exact.square().sum(1),
            LOG_SUM_EXP: exact.logsumexp(1),
        }
        for how, y in expected.items():
            with self.subTest(how):
                self.agree(y.unsqueeze(1), "reduce", x, how, None)

    def test_attention_over_a_cache(self) -> None:
        queries, keys, length = 4, 16, 11
        x = random(3, queries, keys)
        is_visible = torch.ones(queries, keys, dtype=torch.bool).tril(length - queries)
        scores = (x.double() * 0.5).masked_fill(~is_visible, -torch.inf)
        options = SoftmaxOptions(0.5, self.device.upload(torch.tensor([length], dtype=torch.int32)), causal=1)
        self.agree(scores.softmax(-1), "softmax", x, -1, options)
        self.agree(scores.log_softmax(-1), "log_softmax", x, -1, options)

    def attend(self, q, k, v, dy, causal):
        """Gives y, dq, dk and dv."""
        options = AttentionOptions(causal=causal, log_sum_exp=self.device.upload(torch.empty(q.shape[:-1])))
        results = [torch.full_like(like, torch.nan) for like in (dy, q, k, v)]
        y, *gradients = views = [self.device.upload(result) for result in results]
        dy, *inputs = map(self.device.upload, (dy, q, k, v))
        self.device.call("attention", self.device.queue, y, *inputs, byref(options))
        self.device.call("attention_gradient", self.device.queue, *gradients, dy, y, *inputs, byref(options))
        for view, result in zip(views, results, strict=True):
            self.device.move("read", view, result)
        return results

    def test_attention_and_its_gradient(self) -> None:
        (q, dy), (k, v) = random(2, 2, 4, 70, 32).half(), random(2, 2, 2, 90, 32).half()
        exact = attention_by(plain_attention, *(tensor.double() for tensor in (q, k, v, dy)), causal=True)
        for found, right in zip(self.attend(q, k, v, dy, causal=True), exact, strict=True):
            torch.testing.assert_close(found.double(), right, rtol=2e-3, atol=2e-3)

    def test_attention_errs_at_most_twice_as_much_as_the_fused_call(self) -> None:
        if not hasattr(functional, "scaled_dot_product_attention"):
            self.skipTest("this PyTorch has no fused attention")
        where = "cuda" if torch.cuda.is_available() else "cpu"
        shapes = [(1000, 1000, 64, True), (333, 2000, 128, False), (700, 700, 256, True), (1, 9000, 80, False)]
        for dtype, (queries, keys, width, causal) in zip(cycle(HALVES), shapes[: None if where == "cuda" else 2]):
            tensors = [random(2, 4, tokens, width).to(dtype) for tokens in (queries, keys, keys, queries)]
            exact = attention_by(plain_attention, *(tensor.to(where, torch.float64) for tensor in tensors), causal)
            fused = attention_by(functional.scaled_dot_product_attention, *(t.to(where) for t in tensors), causal)
            results = zip(("y", "dq", "dk", "dv"), self.attend(*tensors, causal), fused, exact, strict=True)
            for (name, ours, theirs, right), order in product(results, (2, torch.inf)):
                errors = [float(torch.linalg.vector_norm(found.to(where) - right, order)) for found in (ours, theirs)]
                with self.subTest(name, dtype=dtype, width=width, norm=order):
                    self.assertLessEqual(errors[0], 2 * errors[1])

    def test_rope(self) -> None:
        x, positions = random(2, 3, 5, 16), torch.randint(200000, (2, 5), dtype=torch.int32)
        angles = positions[:, None, :, None] * 10000.0 ** (-torch.arange(8, dtype=torch.float64) / 8)
        turned = torch.complex(*x.double().chunk(2, -1)) * torch.polar(torch.ones_like(angles), angles)
        options = RopeOptions(positions=self.device.upload(positions))
        self.agree(torch.cat((turned.real, turned.imag), -1), "rope", x, options)

    def test_norms(self) -> None:
        x, weight, bias = random(6, 40) * 0.01 + 0.02, random(40), random(40)
        exact = x.double()
        options = NormOptions(weight=self.device.upload(weight), bias=self.device.upload(bias))
        self.agree(functional.layer_norm(exact, [40], weight.double(), bias.double()), "layer_norm", x, -1, options)
        y = exact * torch.rsqrt(exact.square().mean(-1, keepdim=True) + 1e-6) * weight
        self.agree(y, "rms_norm", x, -1, NormOptions(1e-6, options.weight))

    def test_host_tensors_pass_through_dlpack(self) -> None:
        a, b, c = random(40, 9)[2:, 1:], random(24, 8).T, torch.empty(38, 24)
        views, devices = [self.device.borrow(tensor) for tensor in (c, a, b)], c_void_p()
        self.device.call("device_set_create", byref(self.device.handle), c_size_t(1), None, byref(devices))
        self.device.call("gemm_split", devices, *views, c_double(1), c_double(0), None)
        self.device.library.gpucore_device_set_destroy(devices)
        torch.testing.assert_close(self.device.lend(views[0]), a @ b)

    def test_versioned_capsules(self) -> None:
        if torch.__version__ < "2.9":
            self.skipTest("this PyTorch has no DLPack 1")
        for dtype, number in ((torch.bool, 13), (torch.complex64, 18)):
            view = self.device.borrow(torch.zeros(3, 5, dtype=dtype), is_versioned=True)
            self.assertEqual((view.type, view.shape[: view.rank]), (number, [3, 5]))

    def test_device_tensors_pass_through_dlpack(self) -> None:
        if self.device.backend not in ("cuda", "hip") or not torch.cuda.is_available():
            self.skipTest("PyTorch doesn't share this device")
        a, b = random(40, 9).cuda()[2:, 1:], random(24, 8).cuda().T
        c = self.device.upload(torch.empty(38, 24))
        torch.cuda.synchronize()
        inputs = self.device.borrow(a), self.device.borrow(b)
        self.device.call("gemm", self.device.queue, c, *inputs, c_double(1), c_double(0), None)
        self.device.call("queue_wait", self.device.queue)
        torch.testing.assert_close(self.device.lend(c), a @ b)


if __name__ == "__main__":
    Agreement.device = open_or_skip(sys.argv[1])
    run_tests(Agreement.device)
