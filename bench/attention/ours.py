"""gpucore's side: a case's calls on one device, and the check of their results."""

import math
from collections.abc import Callable
from ctypes import byref, c_double, c_size_t, c_void_p
from functools import partial

import torch
from binding import TYPES, AttentionOptions, Axes, Device, Tensor
from cases import PAGE_KEYS, Case
from operands import BLOCK_ELEMENTS, TORCH_DEVICE, Contender, Place, dtype_of, input_sets, pool_blocks, random_block

QUANTISED = {"q8_0": (9, 34), "q4_0": (10, 18)}  # the type's number, and the bytes of its blocks of 32
ELEMENT_BYTES = {TYPES[torch.float32]: 4, TYPES[torch.float16]: 2, TYPES[torch.bfloat16]: 2}
Call = Callable[[], None]


def bytes_of(type: int, elements: int) -> int:
    return elements * ELEMENT_BYTES[type] if type in ELEMENT_BYTES else elements // 32 * dict(QUANTISED.values())[type]


def view_at(buffer: c_void_p, type: int, place: Place) -> Tensor:
    return Tensor(buffer, bytes_of(type, place.start), type, 4, Axes(*place.shape), Axes(*place.strides))


def in_pages(cache: Tensor) -> Tensor:
    paged = Tensor.from_buffer_copy(cache)
    paged.shape[0], paged.shape[2] = cache.shape[0] * cache.shape[2] // PAGE_KEYS, PAGE_KEYS
    paged.strides[0] = cache.strides[2] * PAGE_KEYS
    return paged


def reference(case: Case, q: torch.Tensor, k: torch.Tensor, v: torch.Tensor, dy: torch.Tensor) -> list[torch.Tensor]:
    """The outputs for the heads that share one of k's, in f32."""
    inputs = [tensor.requires_grad_(case.row == "backward") for tensor in (q, k, v)]
    scores = q @ k.transpose(-1, -2) / math.sqrt(case.width)
    is_seen = torch.ones(case.queries, case.keys, dtype=torch.bool, device=q.device)
    is_seen = is_seen.tril(case.keys - case.queries) if case.causal else is_seen
    y = (scores.masked_fill(~is_seen, -1e30).softmax(-1) * is_seen) @ v
    return list(torch.autograd.grad(y, inputs, dy)) if case.row == "backward" else [y]


class Session:
    """One case on one device. `close` frees what it made."""

    def __init__(self, device: Device, case: Case) -> None:
        self.device, self.case, self.type = device, case, TYPES[dtype_of(case)]
        self.buffers: list[c_void_p] = []
        self.handles: list[tuple[str, c_void_p]] = []

    def close(self) -> None:
        for kind, handle in [*self.handles, *(("buffer", buffer) for buffer in self.buffers)]:
            getattr(self.device.library, f"gpucore_{kind}_destroy")(handle)
        self.device.library.gpucore_device_trim(self.device.handle)

    def queue(self, function: str, *arguments: object) -> None:
        self.device.call(function, self.device.queue, *arguments)

    def create(self, kind: str) -> c_void_p:
        self.handles.append((kind, c_void_p()))
        self.device.call(f"{kind}_create", self.device.handle, byref(self.handles[-1][1]))
        return self.handles[-1][1]

    def allocate(self, size: int) -> c_void_p:
        self.buffers.append(c_void_p())
        self.device.call("buffer_create", self.device.handle, c_size_t(size), byref(self.buffers[-1]))
        return self.buffers[-1]

    def new_tensor(self, type: int, shape: tuple[int, int, int, int]) -> Tensor:
        return view_at(self.allocate(bytes_of(type, Place(shape).end)), type, Place(shape))

    def upload(self, tensor: torch.Tensor) -> Tensor:
        view = self.device.upload(tensor)
        self.buffers.append(c_void_p(view.buffer))
        return view

    def copy(self, to: c_void_p, offset: int, source: c_void_p, size: int) -> None:
        self.queue("copy", to, c_size_t(offset), source, c_size_t(0), c_size_t(size))

    def load(self) -> None:
        case, size = self.case, 2 * BLOCK_ELEMENTS
        block = c_void_p(self.upload(random_block(dtype_of(case)).cpu()).buffer)
        self.pool = self.allocate(pool_blocks(case) * size)
        for repeat in range(pool_blocks(case)):
            self.copy(self.pool, repeat * size, block, size)
        self.sets = [[view_at(self.pool, self.type, place) for place in places] for places in input_sets(case)]
        for inputs in self.sets if case.type in QUANTISED else []:
            for which in (1, 2):
                plain, inputs[which] = inputs[which], self.new_tensor(QUANTISED[case.type][0], case.key_shape)
                self.queue("convert", inputs[which], plain, None)
        self.y, self.options = self.new_tensor(self.type, case.query_shape), AttentionOptions(causal=case.causal)
        self.outputs = [self.y]
        if case.row == "decoding":
            self.options.key_lengths = self.upload(torch.full((case.batch,), case.keys, dtype=torch.int32))
        if case.paged:  # the order of a sequence's keys doesn't change the result
            pages = case.keys // PAGE_KEYS
            table = torch.rand(case.batch, pages).argsort(1) + pages * torch.arange(case.batch)[:, None]
            self.options.block_table = self.upload(table.int())
        if case.row == "backward":
            self.options.log_sum_exp = self.upload(torch.empty(case.query_shape[:3]))
            self.queue("attention", self.y, *self.sets[0][:3], byref(self.options))
            self.outputs = [self.new_tensor(self.type, at.shape) for at in input_sets(case)[0][:3]]
        self.expected = reference(case, *map(self.last_heads, self.sets[0]))

    def last_heads(self, view: Tensor) -> torch.Tensor:
        """Of the last sequence, those that go with k's last head."""
        part, heads = Tensor.from_buffer_copy(view), view.shape[1] // self.case.key_heads
        skipped = (view.shape[0] - 1) * view.strides[0] + (view.shape[1] - heads) * view.strides[1]
        part.offset += bytes_of(view.type, skipped)
        part.shape[0], part.shape[1] = 1, heads
        result = torch.empty(1, view.shape[2], heads, view.shape[3])
        compact = self.new_tensor(TYPES[torch.float32], (1, heads, view.shape[2], view.shape[3]))
        self.queue("convert", compact, part, None)
        self.device.move("read", compact, result)
        return result.to(TORCH_DEVICE).transpose(1, 2)

    def run(self, inputs: list[Tensor], options: AttentionOptions) -> None:
        q, k, v, dy = inputs
        if self.case.row == "backward":
            self.queue("attention_gradient", *self.outputs, dy, self.y, q, k, v, byref(options))
        else:
            self.queue("attention", self.y, q, *(map(in_pages, (k, v)) if self.case.paged else (k, v)), byref(options))

    def check(self, options: AttentionOptions) -> float:
        """Runs it on outputs of NaN. Gives the largest error of one, as a share of its norm."""
        for output in self.outputs:
            size = bytes_of(output.type, math.prod(output.shape[:4]))
            self.queue("fill", c_void_p(output.buffer), c_size_t(0), c_size_t(size), b"\xff", c_size_t(1))
        self.run(self.sets[0], options)
        self.plan = self.device.last_plan()
        pairs = zip(map(self.last_heads, self.outputs), self.expected, strict=True)
        return float(torch.stack([(found - right).norm() / right.norm() for found, right in pairs]).max())

    def record(self, work: list[Call], calls: int) -> Callable[[], float]:
        graph, start, end, seconds = self.create("graph"), self.create("event"), self.create("event"), c_double()
        self.queue("graph_begin", graph)
        for call in range(calls):
            work[call % len(work)]()
        self.queue("graph_end")

        def run() -> float:
            self.queue("graph_replay", graph)  # keeps the device busy while the host queues the timed one
            self.queue("event_record", start)
            self.queue("graph_replay", graph)
            self.queue("event_record", end)
            self.device.call("event_elapsed", start, end, byref(seconds))
            return seconds.value / calls

        return run

    def options_with(self, config: str) -> AttentionOptions:
        options = AttentionOptions.from_buffer_copy(self.options)
        options.config = config.encode() or None
        return options

    def contender(self, options: AttentionOptions) -> Contender:
        return Contender("gpucore", partial(self.record, [partial(self.run, inputs, options) for inputs in self.sets]))

    def copier(self) -> Contender:
        size = self.case.cache_bytes
        return Contender(
            "copy", partial(self.record, [partial(self.copy, self.allocate(size), 0, self.pool, size)]), True
        )
