"""A family is one kind of random link: how a case is made from a seed, and how it is judged.

`compare` runs each module of this folder that has a line `FAMILY = Family(...)`.
"""
import subprocess
from pathlib import Path
from typing import Callable, NamedTuple, Sequence

from facts import facts_of

SAME = "the same"
DIFFERENT = "DIFFERENT"

Outcome = subprocess.CompletedProcess[str]


class Case(NamedTuple):
    sources: dict[str, str]  # assembly, by the name of the object
    arguments: list[str]  # for both linkers
    script: str = ""  # saved as script.ld
    archive_members: Sequence[str] = ()  # the objects that go into lib.a


class Verdict(NamedTuple):
    kind: str  # SAME, DIFFERENT, or any other words, which are tallied
    evidence: str = ""


class Links(NamedTuple):
    """What the two linkers made of a case: gnu.elf, gnu.map and piggy.elf, in `folder`."""
    seed: int
    case: Case
    folder: Path
    program: str  # piggy
    gnu: Outcome
    ours: Outcome


def run(folder: Path, *command: str, source: str = "") -> Outcome:
    return subprocess.run(command, cwd=folder, input=source, text=True, capture_output=True,
                          timeout=60)


def compare_facts(expected: set[str], found: set[str]) -> Verdict:
    lines = [f"{fact}  <- {'GNU ld' if fact in expected else 'piggy'}"
             for fact in sorted(expected ^ found, key=lambda fact: (fact[0] == "i", fact))]
    return Verdict(DIFFERENT, "\n".join(lines[:12])) if lines else Verdict(SAME)


def judge_exactly(links: Links) -> Verdict:
    """Both must link, with the same sections, symbol values and flat image."""
    if links.gnu.returncode:
        return Verdict(DIFFERENT, "only GNU ld refuses")
    if links.ours.returncode:
        return Verdict(DIFFERENT, "only piggy refuses")
    return compare_facts(facts_of(links.folder / "gnu.elf"), facts_of(links.folder / "piggy.elf"))


class Family(NamedTuple):
    generate: Callable[[int], Case]
    # Not asked if both linkers refuse, or if piggy crashes.
    judge: Callable[[Links], Verdict] = judge_exactly
    seeds: int = 50  # of a run without --count
