"""The peers, through PyTorch: cuDNN's fused attention, its own two kernels, and a copy."""

import contextlib
import warnings
from collections.abc import Callable, Iterator
from functools import partial

import torch
from cases import Case
from operands import Contender, dtype_of, input_sets, pool_blocks, random_block

Call = Callable[[], object]


def record(work: list[Call], calls: int) -> Callable[[], float]:
    graph = torch.cuda.CUDAGraph()
    graph.capture_begin()
    try:
        for call in range(calls):
            work[call % len(work)]()
    finally:
        graph.capture_end()
    start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)

    def run() -> float:
        graph.replay()  # keeps the device busy while the host queues the timed one
        start.record()
        graph.replay()
        end.record()
        end.synchronize()
        return float(start.elapsed_time(end)) / 1e3 / calls

    return run


def attend(case: Case, kernel: str, q: torch.Tensor, k: torch.Tensor, v: torch.Tensor) -> torch.Tensor:
    from torch.nn.attention import SDPBackend, sdpa_kernel  # an older PyTorch, without them, still runs --no-peers

    mask = None
    if case.causal and case.queries != case.keys:
        from torch.nn.attention.bias import causal_lower_right  # which takes seconds

        mask = causal_lower_right(case.queries, case.keys)
    with sdpa_kernel(getattr(SDPBackend, f"{kernel}_ATTENTION")):
        return torch.nn.functional.scaled_dot_product_attention(
            q, k, v, mask, is_causal=case.causal and mask is None, enable_gqa=case.heads != case.key_heads
        )


@contextlib.contextmanager
def determinism(is_on: bool) -> Iterator[None]:
    torch.use_deterministic_algorithms(is_on)
    try:
        yield
    finally:
        torch.use_deterministic_algorithms(False)


def differentiate(y: torch.Tensor, inputs: list[torch.Tensor], dy: torch.Tensor, deterministic: bool) -> None:
    with determinism(deterministic):
        torch.autograd.grad(y, inputs, dy, retain_graph=True)


def calls_of(case: Case, kernel: str, deterministic: bool, pool: torch.Tensor) -> list[Call]:
    sets = [[pool.as_strided(at.shape, at.strides, at.start) for at in places] for places in input_sets(case)]
    if case.row != "backward":
        return [partial(attend, case, kernel, q, k, v) for q, k, v, _ in sets]
    q, k, v, dy = sets[0]
    inputs = [tensor.detach().requires_grad_() for tensor in (q, k, v)]
    with determinism(deterministic):
        return [partial(differentiate, attend(case, kernel, *inputs), inputs, dy, deterministic)]


def start() -> str:
    """Gives the card's name."""
    import torch.utils.deterministic

    torch.utils.deterministic.fill_uninitialized_memory = False  # which would slow the deterministic peers
    torch.cuda.set_stream(torch.cuda.Stream())  # the default one can't be recorded
    warnings.simplefilter("ignore", UserWarning)  # of why a kernel doesn't take a case
    print(f"PyTorch {torch.__version__}, cuDNN {torch.backends.cudnn.version()}")
    return str(torch.cuda.get_device_name())


def peers_for(case: Case, allow_nondeterministic: bool) -> list[Contender]:
    """Those that take the case."""
    if case.row == "decoding":
        source = torch.randint(256, (case.cache_bytes,), dtype=torch.uint8, device="cuda")
        return [Contender("cudaMemcpy", partial(record, [partial(torch.empty_like(source).copy_, source)]), True)]
    kernels = {"FlashAttention-2": "FLASH"}
    if case.row != "mma":
        kernels["cuDNN"] = "CUDNN"
    if case.row == "short":  # its small tiles can win only here
        kernels["memory-efficient"] = "EFFICIENT"
    pool, found = random_block(dtype_of(case)).repeat(pool_blocks(case)), []
    for name, kernel in kernels.items():
        with contextlib.suppress(RuntimeError):
            work = calls_of(case, kernel, case.row == "backward" and not allow_nondeterministic, pool)
            work[0]()
            found.append(Contender(name, partial(record, work)))
    return found
