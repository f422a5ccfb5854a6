"""Which stacks a program can have."""

from collections.abc import Iterable
from dataclasses import dataclass, field


@dataclass(eq=False)
class Call:
    """A frame, and those that can be directly on top of it. Each use of a function such as
    array_map is a Call of its own, so it leads only to the callback that it was given there."""

    name: str
    callees: list["Call"] = field(default_factory=list)


def reachable(calls: Iterable[Call]) -> set[Call]:
    found, waiting = set(), list(calls)
    while waiting:
        if (call := waiting.pop()) not in found:
            found.add(call)
            waiting += call.callees
    return found


def is_possible(stack: Iterable[str], roots: list[Call]) -> bool:
    """Root first. `[unresolved]` stands for exactly one frame, and `[truncated]` for any number."""
    candidates = set(roots)
    for name in stack:
        if name == "[truncated]":
            candidates = reachable(candidates)
            continue
        matches = [call for call in candidates if name in (call.name, "[unresolved]")]
        if not matches:
            return False
        candidates = {callee for call in matches for callee in call.callees}
    return True
