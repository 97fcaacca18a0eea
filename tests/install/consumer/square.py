"""Squares a matrix through ./libgpucore.so."""

import sys
from ctypes import CDLL, Structure, byref, c_char_p, c_double, c_float, c_int, c_int64, c_size_t, c_void_p, sizeof

F32 = 1
ERROR_NO_DEVICE = 3


class Tensor(Structure):
    _fields_ = (
        ("buffer", c_void_p),
        ("offset", c_size_t),
        ("type", c_int),
        ("rank", c_int),
        ("shape", c_int64 * 8),
        ("strides", c_int64 * 8),
        ("error", c_char_p),
        ("host", c_void_p),
        ("is_read_only", c_int),
    )


gpucore = CDLL("./libgpucore.so")
gpucore.gpucore_last_error.restype = c_char_p
gpucore.gpucore_matrix.restype = Tensor


def must(status: int) -> None:
    if status:
        print(gpucore.gpucore_last_error().decode())
        sys.exit(77 if status == ERROR_NO_DEVICE else 1)


device, queue, source, result = c_void_p(), c_void_p(), c_void_p(), c_void_p()
values = (c_float * 4)(1, 2, 3, 4)
start, size = c_size_t(0), c_size_t(sizeof(values))
must(gpucore.gpucore_device_open(None, byref(device)))
must(gpucore.gpucore_queue_create(device, byref(queue)))
must(gpucore.gpucore_buffer_create(device, size, byref(source)))
must(gpucore.gpucore_buffer_create(device, size, byref(result)))

matrix = gpucore.gpucore_matrix(source, F32, c_int64(2), c_int64(2))
square = gpucore.gpucore_matrix(result, F32, c_int64(2), c_int64(2))
must(gpucore.gpucore_write(queue, source, start, values, size))
must(gpucore.gpucore_gemm(queue, square, matrix, matrix, c_double(1), c_double(0), None))
must(gpucore.gpucore_read(queue, result, start, values, size))
print(list(values))
gpucore.gpucore_device_close(device)
