"""Random linker scripts, judged exactly but for the differences in docs/linker-scripts.md."""
import re

from facts import facts_of
from family import DIFFERENT, SAME, Case, Family, Links, Verdict, compare_facts, run
from generate import generate


def splits_an_overlay(case: Case, gnu_map: str) -> bool:
    order = re.findall(r"^([.\w]+)", gnu_map, re.MULTILINE)
    overlays = [re.findall(r"^    (\S+) \{", body, re.MULTILINE)
                for body in re.findall(r"OVERLAY .*?\n  \}", case.script, re.DOTALL)]
    return any(order.index(members[-1]) - order.index(members[0]) >= len(members)
               for members in overlays if set(members) <= set(order))


def overflows_with_zeros(case: Case, complaint: str, ours: set[str]) -> bool:
    """Whether the first section that GNU ld finds no room for has no content to be stored."""
    first = re.search(r"section `(\S+)' will not fit in region", complaint)
    if not first or not re.search(rf"{re.escape(first[1])} [^{{]*ALIGN_WITH_INPUT", case.script):
        return False
    return any(re.fullmatch(rf"section {re.escape(first[1])} .*, ALLOC", fact) for fact in ours)


def order_of(facts: set[str]) -> list[str]:
    sections = [fact.split() for fact in facts if re.match("section .*ALLOC", fact)]
    return [name for _, name in sorted((words[3], words[1]) for words in sections)]


def moves_past_notes(case: Case, expected: set[str], found: set[str]) -> bool:
    """Whether the orders differ only in where the notes are, under a script that uses ADDR."""
    orders = [order_of(expected), order_of(found)]
    rest = [[name for name in order if not name.startswith(".note")] for order in orders]
    return "ADDR(" in case.script and orders[0] != orders[1] and rest[0] == rest[1]


def judge(links: Links) -> Verdict:
    case, folder, ours = links.case, links.folder, links.ours
    if splits_an_overlay(case, (folder / "gnu.map").read_text()):
        return Verdict("explained: GNU ld puts an orphan between the members of an overlay")
    if links.gnu.returncode:
        if overflows_with_zeros(case, links.gnu.stderr, facts_of(folder / "piggy.elf")):
            return Verdict("explained: GNU ld wants room to store a section without content")
        return Verdict(DIFFERENT, "only GNU ld refuses")

    kind = SAME
    if "run at the same addresses" in ours.stderr and ours.returncode:
        kind = "the same, but piggy reports an overlap that GNU ld misses"
        ours = run(folder, links.program, "link", "@arguments", "--no-check-sections",
                   "-o", "piggy.elf")
    if ours.returncode:
        return Verdict(DIFFERENT, "only piggy refuses")
    expected, found = facts_of(folder / "gnu.elf"), facts_of(folder / "piggy.elf")
    if moves_past_notes(case, expected, found):
        return Verdict("explained: an ADDR changes where GNU ld puts an orphan beside notes")
    return Verdict(kind) if expected == found else compare_facts(expected, found)


FAMILY = Family(generate, judge, count=200)
