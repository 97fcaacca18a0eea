"""Finding the main loop in a disassembly, and counting its instructions."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

MATRIX = r"v_wmma|v_mfma|dpas|[HI]G?MMA|simdgroup_multiply"
DOT = r"v_dot|dp4a"


@dataclass
class Block:
    opcodes: list[str] = field(default_factory=list)
    successors: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Syntax:
    """Regular expressions for one disassembler's lines."""

    label: str
    opcode: str
    jump: str  # finds a jump's targets
    never_goes_on: str
    multiply: str  # of an opcode


AMD = Syntax(
    label=r"(?:\w+ <)?(BB\d+|L\d+)>?:",
    opcode=r"\t([a-z]\w+)",
    jump=r"branch\w* (\w+)",
    never_goes_on=r"\ts_(branch|endpgm)",
    multiply=r"v_(wmma|mfma|dot|(dual_|pk_)?(fmac?|ma[cd])_(f32|f64|mix))",
)
INTEL = Syntax(
    label=r"(L\d+):",
    opcode=r"(?:\(\S+\))? +([a-z][\w.]*)",
    jump=r" (L\d+)",
    never_goes_on=r".*EOT",
    multiply=r"dpas|dp4a|mad$",
)
NVIDIA = Syntax(
    label=r"(\.L\w+):",
    opcode=r" +/\*\w+\*/ +(?:@\S+ )?([A-Z][A-Z0-9]+)",
    jump=r"BRA\b.*`\((\S+)\)",
    never_goes_on=r" +/\*\w+\*/ +(BRA `|EXIT)",
    multiply=r"[HI]G?MMA|[FD]FMA|IDP",
)
APPLE = Syntax(label=r"(L\d+):", opcode=r"\t(\w+)", jump=r" (L\d+)", never_goes_on=r"\tstop", multiply=r"ffma|imad")


def with_labels(apple_listing: str) -> str:
    """Apple's jumps give distances."""
    lines = []
    for address, opcode, operands in re.findall(r"^ *([0-9a-f]+): [0-9a-f]+ +(\w+)(.*)", apple_listing, re.MULTILINE):
        place = int(address, 16)
        lines += [f"L{place}:", f"\t{opcode} L{place + int(operands)}" if opcode.startswith("jmp") else f"\t{opcode}"]
    return "\n".join(lines)


def opcodes_in(line: str, syntax: Syntax) -> Iterator[str]:
    """RDNA's dual instructions give both halves."""
    if found := re.match(syntax.opcode, line):
        yield re.sub(r"_(e32|e64|sdwa|dpp)$", "", found[1])
        yield from re.findall(r":: (v_dual\w+)", line)


def blocks_of(listing: str, syntax: Syntax) -> dict[str, Block]:
    blocks = {"start": (block := Block())}
    for number, line in enumerate(listing.splitlines()):
        label = re.match(syntax.label, line)
        targets = [] if label else re.findall(syntax.jump, line)
        stops = re.match(syntax.never_goes_on, line)
        block.opcodes += opcodes_in(line, syntax)
        if label or targets or stops:
            name = label[1] if label else str(number)
            block.successors += targets if stops else [*targets, name]
            block = blocks[name] = Block()
    return blocks


def reached_from(start: str, edges: dict[str, list[str]]) -> set[str]:
    reached: set[str] = set()
    waiting = list(edges.get(start, []))
    while waiting:
        if (name := waiting.pop()) not in reached:
            reached.add(name)
            waiting += edges.get(name, [])
    return reached


def main_loop(listing: str, syntax: Syntax) -> Counter[str]:
    """The opcodes of the loop that has matrix instructions, or else the most multiplies, on all of its paths."""
    blocks = blocks_of(listing, syntax)
    forward = {name: block.successors for name, block in blocks.items()}
    backward: dict[str, list[str]] = {}
    for name, successors in forward.items():
        for successor in successors:
            backward.setdefault(successor, []).append(name)
    best: Counter[str] = Counter()
    seen: set[str] = set()
    for name, block in blocks.items():
        if name in seen or not multiplies(Counter(block.opcodes), syntax):
            continue
        loop = reached_from(name, forward) & reached_from(name, backward)
        seen |= loop
        opcodes = Counter(opcode for member in loop for opcode in blocks[member].opcodes)
        best = max(best, opcodes, key=lambda each: (bool(re.search(MATRIX, " ".join(each))), multiplies(each, syntax)))
    return best


def multiplies(opcodes: dict[str, int], syntax: Syntax) -> int:
    return sum(count for opcode, count in opcodes.items() if re.match(syntax.multiply, opcode))


def amd_issue_cycles(opcode: str, family: str) -> float:
    """In those of a plain vector instruction. The matrix instructions' follow from AMD's rates for each family."""
    if opcode.startswith("v_wmma"):
        return 32 if family == "rdna3" else 8 if "iu8" in opcode else 16
    if opcode.startswith("v_mfma"):
        return 4 if family == "cdna3" else 8
    if opcode.startswith("v_dual"):
        return 0.5
    if re.match(r"v_(mul_(lo|hi)_[ui]32|mad_(co_)?[ui]64|rcp|rsq|sqrt|exp|log)", opcode):
        return 4
    return 1 if opcode.startswith("v_") else 0


def amd_multiply_share(opcodes: dict[str, int], family: str) -> float:
    """Of the vector unit's issue cycles."""
    cycles = {opcode: count * amd_issue_cycles(opcode, family) for opcode, count in opcodes.items()}
    return sum(each for opcode, each in cycles.items() if re.match(AMD.multiply, opcode)) / (sum(cycles.values()) or 1)


def amd_ceiling(opcodes: dict[str, int], family: str) -> float:
    """Likewise, but a lone f32 multiply-add wastes half of its cycle where the family can issue two."""
    total = sum(count * amd_issue_cycles(opcode, family) for opcode, count in opcodes.items()) or 1
    lone = sum(count for opcode, count in opcodes.items() if re.match(r"v_(fmac?|ma[cd])_f32", opcode))
    wasted = lone / 2 if family in ("rdna3", "rdna4", "cdna2", "cdna3") else 0
    return amd_multiply_share(opcodes, family) - wasted / total
