"""Random linker scripts. piggy may differ from GNU ld only where it says so."""
import re

from facts import facts_of
from family import DIFFERENT, SAME, Family, Links, Verdict, compare_facts, run
from generate import generate


def overflows_with_zeros(links: Links, ours: set[str]) -> bool:
    """Whether the first section that GNU ld finds no room for has no content to be stored."""
    first = re.search(r"section `(\S+)' will not fit in region", links.gnu.stderr)
    name = re.escape(first[1]) if first else None
    if not name or not re.search(rf"{name} [^{{]*ALIGN_WITH_INPUT", links.case.script):
        return False
    return any(re.fullmatch(rf"section {name} .*, ALLOC", fact) for fact in ours)


def before_overlays(links: Links, facts: set[str]) -> set[str]:
    """The facts of the sections that GNU ld lays out ahead of the first OVERLAY."""
    listing = (links.folder / "gnu.map").read_text().partition("memory map")[2]
    before, *after = re.split(r"^\.ov\d\.out", listing, maxsplit=1, flags=re.M)
    heading = re.compile(r"^[.\w]+", re.M)
    names = set(heading.findall(before)) - set(heading.findall("".join(after)))
    return {fact for fact in facts if fact.startswith("section ") and fact.split()[1] in names}


def judge(links: Links) -> Verdict:
    folder, ours, kind = links.folder, links.ours, SAME
    if "run at the same addresses" in ours.stderr and ours.returncode:
        kind = "the same, but piggy reports an overlap that GNU ld misses"
        ours = run(folder, links.program, "link", "@arguments", "--no-check-sections",
                   "-o", "piggy.elf")
    if ours.returncode:
        return Verdict(DIFFERENT, "only piggy refuses")
    if "looping in map_segments" in links.gnu.stderr:
        return Verdict("explained: GNU ld's layout does not settle")
    found = facts_of(folder / "piggy.elf")
    warns_of_overlay = re.search(r"warning: .*OVERLAY.*GNU ld would", ours.stderr)
    if links.gnu.returncode:
        if not overflows_with_zeros(links, found) and not warns_of_overlay:
            return Verdict(DIFFERENT, "only GNU ld refuses")
        kind = "the same, but GNU ld wants room to store a section without content"
        run(folder, "arm-none-eabi-ld", "@arguments", "--noinhibit-exec", "-o", "gnu.elf")

    expected = facts_of(folder / "gnu.elf")
    if warns_of_overlay and (expected != found or links.gnu.returncode):
        if any('"ao"' in source for source in links.case.sources.values()):
            return Verdict("explained: link order in an OVERLAY that GNU ld spoils; piggy warns")
        kind = "the same up to an OVERLAY that GNU ld spoils, and piggy warns"
        expected, found = before_overlays(links, expected), before_overlays(links, found)
    return Verdict(kind) if expected == found else compare_facts(expected, found)


FAMILY = Family(generate, judge, seeds=200)
