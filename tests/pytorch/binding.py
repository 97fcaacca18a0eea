"""Just enough of gpucore, through ctypes, to run an operation on PyTorch's tensors."""

import ctypes
from ctypes import byref, c_char_p, c_double, c_int, c_int64, c_size_t, c_void_p
from typing import Any

import torch
from torch.utils import dlpack

TYPES = {torch.float32: 1, torch.float16: 2, torch.bfloat16: 3, torch.int32: 7, torch.int64: 8}
Axes, Spatial = c_int64 * 8, c_int * 3
SPACING = [(name, Spatial) for name in ("stride", "dilation", "pad_before", "pad_after")]


class Tensor(ctypes.Structure):
    _fields_ = (
        ("buffer", c_void_p),
        ("offset", c_size_t),
        ("type", c_int),
        ("rank", c_int),
        ("shape", Axes),
        ("strides", Axes),
        ("error", c_char_p),
        ("host", c_void_p),
        ("is_read_only", c_int),
    )


class Epilogue(ctypes.Structure):
    _fields_ = (
        ("bias", Tensor),
        ("residual", Tensor),
        ("activation", c_int),
        ("statements", c_char_p),
        ("operands", c_void_p),
        ("operand_count", c_size_t),
        ("definitions", c_char_p),
    )


class ConvOptions(ctypes.Structure):
    _fields_ = (*SPACING, ("groups", c_int), ("epilogue", Epilogue), ("config", c_char_p), ("allow_tf32", c_int))


class PoolOptions(ctypes.Structure):
    _fields_ = (("window", Spatial), *SPACING, ("count_padding", c_int), ("ceil_mode", c_int))


class SoftmaxOptions(ctypes.Structure):
    _fields_ = (("scale", c_double), ("length", Tensor), ("causal", c_int))


class NormOptions(ctypes.Structure):
    _fields_ = (("epsilon", c_double), ("weight", Tensor), ("bias", Tensor))


class AttentionOptions(ctypes.Structure):
    _fields_ = (
        ("scale", c_double),
        ("soft_cap", c_double),
        ("causal", c_int),
        ("window", c_int64),
        *((name, Tensor) for name in ("mask", "alibi_slopes", "sinks", "query_lengths", "key_lengths", "block_table")),
        ("log_sum_exp", Tensor),
        ("config", c_char_p),
        ("sinks_gradient", Tensor),
    )


class RopeOptions(ctypes.Structure):
    _fields_ = (
        ("base", c_double),
        ("rotary_width", c_int64),
        ("interleaved", c_int),
        ("inverse", c_int),
        ("scale", c_double),
        ("positions", Tensor),
        ("frequency_factors", Tensor),
        ("cache", Tensor * 5),
    )


class DeviceOptions(ctypes.Structure):
    _fields_ = (("which", c_char_p), ("others", c_void_p * 5))


class Plan(ctypes.Structure):
    _fields_ = (("engine", ctypes.c_char * 16), ("config", ctypes.c_char * 160))


class GpucoreError(Exception):
    pass


class Device:
    """By default, the one that $GPUCORE_DEVICE names. Its buffers last until it is closed."""

    def __init__(self, library: str, which: str | None = None) -> None:
        self.library = ctypes.CDLL(library)
        self.library.gpucore_last_error.restype = c_char_p
        self.library.gpucore_device_describe.restype = ctypes.POINTER(c_char_p)
        self.library.gpucore_queue_last_plan.restype = Plan
        self.handle, self.queue = c_void_p(), c_void_p()
        self.call("device_open", byref(DeviceOptions(which and which.encode())), byref(self.handle))
        self.call("queue_create", self.handle, byref(self.queue))
        described = self.library.gpucore_device_describe(self.handle)
        self.name, self.vendor, self.backend, self.driver = (str(text.decode()) for text in described[:4])

    def call(self, function: str, *arguments: object) -> None:
        if getattr(self.library, f"gpucore_{function}")(*arguments) != 0:
            raise GpucoreError(self.library.gpucore_last_error().decode())

    def close(self) -> None:
        self.library.gpucore_device_close(self.handle)

    def last_plan(self) -> str:
        return str(self.library.gpucore_queue_last_plan(self.queue).config.decode())

    def move(self, function: str, view: Tensor, tensor: torch.Tensor) -> None:
        size = c_size_t(tensor.numel() * tensor.element_size())
        self.call(function, self.queue, c_void_p(view.buffer), c_size_t(0), c_void_p(tensor.data_ptr()), size)

    def upload(self, tensor: torch.Tensor) -> Tensor:
        """It may have any layout without gaps, and keeps it."""
        buffer = c_void_p()
        self.call("buffer_create", self.handle, c_size_t(tensor.numel() * tensor.element_size()), byref(buffer))
        view = Tensor(buffer, 0, TYPES[tensor.dtype], tensor.dim(), Axes(*tensor.shape), Axes(*tensor.stride()))
        self.move("write", view, tensor)
        return view

    def borrow(self, tensor: torch.Tensor, is_versioned: bool = False) -> Tensor:
        unwrap = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, c_char_p)(("PyCapsule_GetPointer", ctypes.pythonapi))
        capsule = tensor.__dlpack__(max_version=(1, 0)) if is_versioned else dlpack.to_dlpack(tensor)
        ending, view = "_versioned" if is_versioned else "", Tensor()
        pointer = c_void_p(unwrap(capsule, f"dltensor{ending}".encode()))
        self.call(f"tensor_from_dlpack{ending}", self.handle, pointer, byref(view))
        return view

    def lend(self, view: Tensor) -> torch.Tensor:
        wrap = ctypes.PYFUNCTYPE(ctypes.py_object, c_void_p, c_char_p, c_void_p)(("PyCapsule_New", ctypes.pythonapi))
        managed = c_void_p()
        self.call("tensor_to_dlpack", view, byref(managed))
        return dlpack.from_dlpack(wrap(managed, b"dltensor", None))

    def run(self, operation: str, like: torch.Tensor, *arguments: Any) -> torch.Tensor:
        """Returns the output, which has the type, shape and layout of `like`. The last argument is the options."""
        result = torch.full_like(like, torch.nan if like.is_floating_point() else -1)
        output = self.upload(result)
        *inputs, options = (self.upload(item) if isinstance(item, torch.Tensor) else item for item in arguments)
        self.call(operation, self.queue, output, *inputs, options and byref(options))
        self.move("read", output, result)
        return result
