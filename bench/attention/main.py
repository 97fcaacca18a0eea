#!/usr/bin/env python3
"""Checks gpucore's attention, then times it in turns with the fused kernels that PyTorch has.

The exit status is 1 after a wrong result or a failed call, 2 for bad arguments, and 77 with no device.
"""

import argparse
import contextlib
import json
import math
import re
import statistics
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[2] / "tests/pytorch"))

import cases
import torch
from binding import Device, GpucoreError
from cases import Case
from operands import Contender
from ours import Session

import peers

NO_DEVICE = 77
ROUND_SECONDS, MOST_CALLS, LEAST_ROUNDS = 1e-3, 40, 3
# Of an output's norm. Rounding the weights and the output gives about a third of these.
TOLERANCES = {"bf16": 1e-2, "f16": 1.5e-3, "q8_0": 2e-3, "q4_0": 2e-3}


@dataclass
class Timing:
    contender: Contender
    rounds: list[float] = field(default_factory=list)

    def work(self, case: Case) -> dict[str, float]:
        """A copy reads and writes as many bytes as the cache has."""
        if case.row == "decoding":
            return {"flops": 0, "bytes": case.cache_bytes * (2 if self.contender.is_copy else 1)}
        return {"flops": case.flops, "bytes": 0}

    def speed(self, case: Case) -> float:
        """In TFLOP/s, or for decoding in GB/s."""
        work = self.work(case)
        return (work["flops"] / 1e12 or work["bytes"] / 1e9) / statistics.median(self.rounds)

    def as_json(self, case: Case) -> dict[str, object]:
        return {**self.work(case), "seconds": statistics.median(self.rounds)} if self.rounds else {}


@dataclass
class Result:
    case: Case
    device: Device
    config: str
    status: str = "ok"
    remark: str = ""  # the plan, or what went wrong
    timing: Timing | None = None
    peers: list[Timing] = field(default_factory=list)

    @property
    def ratio(self) -> float | None:
        if not self.timing or not self.timing.rounds or not self.peers:
            return None
        return self.timing.speed(self.case) / max(peer.speed(self.case) for peer in self.peers)

    def as_json(self) -> dict[str, object]:
        case = self.case
        names = {"suite": "attention", "operation": case.row, "case": case.name, "type": case.type}
        plan = {"engine": self.remark.split(" ")[0], "config": self.remark}
        return {
            **names,
            **(plan if self.status == "ok" else {"message": self.remark}),
            **(self.timing.as_json(case) if self.timing else {}),
            **({"requested_config": self.config} if self.config else {}),
            "status": self.status,
            "peers": [{"name": peer.contender.name, "status": "ok", **peer.as_json(case)} for peer in self.peers],
        }

    def __str__(self) -> str:
        speed = f"{self.timing.speed(self.case):7.1f}" if self.timing and self.timing.rounds else f"{self.status:>7}"
        return f"  {self.device.backend:7}{speed} {f'{self.ratio:5.2f}' if self.ratio else '':5}  {self.remark}"


def take_turns(timings: list[Timing], seconds: float) -> None:
    """Forwards and then backwards, so that heat and clock changes reach all alike."""
    turns = []
    for timing in timings:
        run = timing.contender.record(1)
        calls = min(math.ceil(ROUND_SECONDS / run()), MOST_CALLS)
        turns.append((timing, timing.contender.record(calls) if calls > 1 else run))
    deadline = time.monotonic() + seconds
    while len(timings[0].rounds) < LEAST_ROUNDS or time.monotonic() < deadline:
        for timing, run in turns:
            timing.rounds.append(run())
        turns.reverse()


def check(session: Session, config: str) -> Result:
    result, options = Result(session.case, session.device, config), session.options_with(config)
    try:
        error = session.check(options)
    except GpucoreError as refusal:
        result.status, result.remark = "refused" if config else "failed", str(refusal)
        return result
    if error <= TOLERANCES[session.case.type]:
        result.remark, result.timing = session.plan, Timing(session.contender(options))
    else:
        result.status, result.remark = "wrong", f"the error is {error:.2g} of the norm, with {session.plan}"
    return result


def configs_for(case: Case, asked: list[str]) -> list[str]:
    configs = ["" if config == "auto" else config for config in asked]
    if case.row != "mma":
        return configs
    return [config if config.startswith("mma") else f"mma {config}".strip() for config in configs]


def measure(case: Case, devices: list[Device], card: str | None, options: argparse.Namespace) -> list[Result]:
    """`card` is the peers', if they run."""
    results: list[Result] = []
    torch.cuda.empty_cache()  # of the last case's graphs
    with contextlib.ExitStack() as stack:
        rivals = [Timing(peer) for peer in peers.peers_for(case, options.nondeterministic)] if card else []
        for device in (device for device in devices if device.backend in cases.TARGETS[case.row]):
            session = stack.enter_context(contextlib.closing(Session(device, case)))
            try:
                session.load()
            except GpucoreError as error:
                results.append(Result(case, device, "", "failed", str(error)))
                continue
            results += [check(session, config) for config in configs_for(case, options.config or ["auto"])]
            if case.row == "decoding" and device.name == card:
                rivals.append(Timing(session.copier()))
        ours = [result.timing for result in results if result.timing]
        if ours and not options.check_only:
            take_turns(ours + rivals, options.seconds)
    rivals = [rival for rival in rivals if rival.rounds]
    for result in results:
        result.peers = rivals if result.device.name == card else []
    speeds = "".join(f"  {rival.contender.name} {rival.speed(case):.1f}" for rival in rivals)
    print(f"{case.name}, {'GB/s' if case.row == 'decoding' else 'TFLOP/s'}:{speeds}", *results, sep="\n", flush=True)
    return results


def summarise(results: list[Result]) -> None:
    """The targets are for F16 and BF16, so a quantised cache has only its own line."""
    rows: dict[tuple[str, str, str], list[float]] = {}
    for result in results:
        if result.ratio and not result.case.type.startswith("q"):
            rows.setdefault((result.case.row, result.device.backend, result.config), []).append(result.ratio)
    for (row, backend, config), ratios in rows.items():
        mean, target = statistics.geometric_mean(ratios), cases.TARGETS[row][backend]
        verdict = f"{'meets' if mean >= target else 'MISSES'} the target of {target}"
        print(
            f"{row:9}{backend:7}{mean:5.2f} over {len(ratios)} cases, at least {min(ratios):.2f}; {verdict}  {config}"
        )


def write_json(folder: Path, device: Device, results: list[Result]) -> None:
    described = {"backend": device.backend, "name": device.name, "vendor": device.vendor, "driver": device.driver}
    own = [result.as_json() for result in results if result.device is device]
    date = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    document = {"format": "gpucore-bench", "version": 1, "date": date, "device": described, "results": own}
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"attention-{device.backend}.json").write_text(json.dumps(document, indent=1))


def open_device(libraries: list[str], backend: str, which: str | None) -> Device | None:
    for library in libraries:
        try:
            return Device(library, f"{backend}:{which}" if which else backend)
        except GpucoreError as error:
            reason = error
    print(f"{backend}: skipped: {reason}")
    return None


def parse_options() -> tuple[argparse.Namespace, list[Case]]:
    parser = argparse.ArgumentParser(description=__doc__, epilog="An option marked * may be given several times.")
    add = parser.add_argument
    add("--library", action="append", required=True, help="* gpucore as a shared library; a backend takes the first")
    add("--suite", choices=["attention"], help=argparse.SUPPRESS)
    add("--backend", action="append", choices=cases.TARGETS["forward"], help="* all by default")
    add("--device", help="a part of the device's name, or an index such as '#1'")
    add("--filter", action="append", help="* only the cases whose name this regular expression is found in")
    add("--type", action="append", choices=cases.BYTES_OF_32, help="* only the cases of this type")
    add("--case", action="append", help=f"* a case in place of the suite's, such as '{cases.EXAMPLE}'")
    add("--config", action="append", help="* an engine, parameters or both; 'auto' is the library's choice")
    add("--seconds", type=float, default=0.25, help="how long to time each case (0.25)")
    add("--no-peers", action="store_true", help="time gpucore alone")
    add("--nondeterministic", action="store_true", help="let the peers' backward passes add in any order")
    add("--check-only", action="store_true", help="check the results, and time nothing")
    add("--results", type=Path, help="a folder for each backend's JSON file, for ./run report")
    add("--list", action="store_true", help="print the cases, and run nothing")
    options = parser.parse_args()
    try:
        chosen = [cases.parse(name) for name in options.case] if options.case else cases.suite()
        chosen = [case for case in chosen if any(re.search(text, case.name) for text in options.filter or [""])]
    except (ValueError, re.error) as error:
        parser.error(str(error))
    chosen = [case for case in chosen if case.type in (options.type or [case.type])]
    if not chosen:
        parser.error("no case is left; --list names them")
    return options, chosen


def main() -> int:
    options, chosen = parse_options()
    if options.list:
        print(*(case.name for case in chosen), sep="\n")
        return 0
    has_gpu = torch.cuda.is_available()
    if not has_gpu and not options.case:
        print("skipped: the suite's cases need a GPU that PyTorch can use; --case runs a smaller one anywhere")
        return NO_DEVICE
    card = peers.start() if has_gpu and not options.no_peers else None
    opened = [
        open_device(options.library, name, options.device) for name in options.backend or cases.TARGETS["forward"]
    ]
    devices = [device for device in opened if device]
    if not devices:
        return NO_DEVICE
    print(*(f"{device.backend}: {device.name}" for device in devices), sep="\n")
    results = [result for case in chosen for result in measure(case, devices, card, options)]
    summarise(results)
    for device in devices:
        if options.results:
            write_json(options.results, device, results)
        device.close()
    return any(result.status in ("failed", "wrong") for result in results)


if __name__ == "__main__":
    sys.exit(main())
