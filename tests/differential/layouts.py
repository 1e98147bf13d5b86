"""Random linker scripts. piggy may differ from GNU ld only where it says so."""
import re

from facts import facts_of
from family import (BOTH_REFUSE, SAME, Family, Links, Verdict, amended, compare_facts,
                    judge_exactly, run, tallied)
from generate import generate
from overlays import PADDING, with_overlays_spelled_out


def overflows_with_zeros(links: Links, ours: set[str]) -> bool:
    """Whether the first section that GNU ld finds no room for has no content to be stored."""
    first = re.search(r"section `(\S+)' will not fit in region", links.gnu.stderr)
    name = re.escape(first[1]) if first else None
    if not name or not re.search(rf"{name} [^{{]*ALIGN_WITH_INPUT", links.case.script):
        return False
    return any(re.fullmatch(rf"section {name} .*, ALLOC", fact) for fact in ours)


def judge(links: Links) -> Verdict:
    causes = []
    if "run at the same addresses" in links.ours.stderr and links.ours.returncode:
        causes.append("piggy reports an overlap that GNU ld misses")
        links = links._replace(ours=run(links.folder, links.program, "link", "@arguments",
                                        "--no-check-sections", "-o", "piggy.elf"))
    if (verdict := judge_exactly(links)).kind == SAME:
        return tallied(verdict, causes, links)

    if (case := with_overlays_spelled_out(links)) != links.case:
        causes.append("GNU ld spoils an OVERLAY, and piggy warns")
        links = amended(links, case)
    if links.ours.returncode:
        return Verdict(BOTH_REFUSE) if links.gnu.returncode else judge_exactly(links)
    if "looping in map_segments" in links.gnu.stderr:
        return Verdict("nothing to compare: GNU ld's layout does not settle")

    found = facts_of(links.found)
    if links.gnu.returncode and overflows_with_zeros(links, found):
        causes.append("GNU ld wants room to store a section without content")
        arguments = [*links.case.arguments, "--noinhibit-exec"]
        links = amended(links, links.case._replace(arguments=arguments))
    if links.gnu.returncode:
        return tallied(judge_exactly(links), causes, links)
    expected = {fact for fact in facts_of(links.expected) if PADDING not in fact}
    return tallied(compare_facts(expected, found), causes, links)


FAMILY = Family(generate, judge, seeds=200)
