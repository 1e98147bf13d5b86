"""A family is one kind of random link: how a case is made from a seed, and how it is judged.

`compare` runs each module of this folder that has a line `FAMILY = Family(...)`.

A known difference never excuses a case. The judge amends the case for GNU ld alone, so that it is
told what piggy does unasked, and compares that result with piggy's of the case as it was.
"""
import subprocess
from pathlib import Path
from typing import Callable, NamedTuple, Sequence

from facts import facts_of

SAME = "the same"
DIFFERENT = "DIFFERENT"
BOTH_REFUSE = "both refuse"

Outcome = subprocess.CompletedProcess[str]


class Case(NamedTuple):
    sources: dict[str, str]  # assembly, by the name of the object
    arguments: list[str]  # for both linkers
    script: str = ""  # saved as script.ld
    archive_members: Sequence[str] = ()  # the objects that go into lib.a
    gcc_flags: Sequence[str] = ()  # with these, the sources are C, and gcc runs the linkers


class Verdict(NamedTuple):
    kind: str  # SAME, DIFFERENT, or any other words, which are tallied
    evidence: str = ""


class Links(NamedTuple):
    """What the two linkers made of a case, whose files are in `folder`."""
    seed: int
    case: Case
    folder: Path
    program: str  # piggy
    gnu: Outcome
    ours: Outcome
    expected: Path  # GNU ld's output
    found: Path  # piggy's


def run(folder: Path, *command: str, source: str = "") -> Outcome:
    return subprocess.run(command, cwd=folder, input=source, text=True, capture_output=True,
                          timeout=60)


def link_with_gnu_ld(case: Case, folder: Path) -> Outcome:
    for name, source in case.sources.items():
        tool = (["arm-none-eabi-gcc", *case.gcc_flags, "-xc", "-c", "-"] if case.gcc_flags
                else ["arm-none-eabi-as"])
        assembled = run(folder, *tool, "-o", name, source=source)
        if assembled.returncode:
            raise ValueError(f"{name} does not assemble:\n{assembled.stderr}\n{source}")
    if case.archive_members:
        run(folder, "arm-none-eabi-ar", "rcs", "lib.a", *case.archive_members).check_returncode()
    (folder / "script.ld").write_text(case.script)
    (folder / "arguments").write_text(" ".join(case.arguments) + "\n")
    if case.gcc_flags:
        return run(folder, "arm-none-eabi-gcc", *case.gcc_flags, "@arguments", "-o", "gnu.elf")
    return run(folder, "arm-none-eabi-ld", "@arguments", "-o", "gnu.elf", "-Map", "gnu.map")


def link_with_piggy(case: Case, folder: Path, program: Path) -> Outcome:
    linker = (["arm-none-eabi-gcc", *case.gcc_flags, f"-B{program.parent}/libexec/piggy"]
              if case.gcc_flags else [str(program), "link", "--no-hand-over"])
    return run(folder, *linker, "@arguments", "-o", "piggy.elf")


def result_of(program: Path, cpu: str = "cortex-a9") -> str:
    """How it ends as a Linux process, and the bytes that it prints."""
    ended = subprocess.run(["qemu-arm", "-cpu", cpu, program], capture_output=True, timeout=60,
                           cwd=program.parent)
    return f"status {ended.returncode}, output {ended.stdout.hex(' ', -4)}"


def amended(links: Links, case: Case) -> Links:
    """With GNU ld's link of `case` in the place of its last one. piggy's result stays."""
    folder = links.folder / "amended"
    folder.mkdir(exist_ok=True)
    gnu = link_with_gnu_ld(case, folder)
    return links._replace(case=case, gnu=gnu, expected=folder / "gnu.elf")


def tallied(verdict: Verdict, causes: Sequence[str], links: Links) -> Verdict:
    """Names the known differences that had to be allowed for."""
    if not causes:
        return verdict
    if verdict.kind == SAME:
        return Verdict(f"{SAME}, but {'; and '.join(causes)}")
    return Verdict(DIFFERENT, f"though {'; and '.join(causes)}:\n{verdict.evidence}\n"
                   + links.gnu.stderr * bool(links.gnu.returncode))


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
    return compare_facts(facts_of(links.expected), facts_of(links.found))


class Family(NamedTuple):
    generate: Callable[[int], Case]
    # Not asked if both linkers refuse, or if piggy crashes.
    judge: Callable[[Links], Verdict] = judge_exactly
    seeds: int = 50  # of a run without --count
