"""GNU ld spoils an OVERLAY in two ways, and piggy warns of each. This writes out what piggy does
after such an overlay, in the layout that generate.py gives a script.
"""
import collections
import itertools
import re

from family import Case, Links, run

WARNING = r"ld:(\d+):\d+: (\S+) (follows this|is empty and the last of its) OVERLAY"
PADDING = "window_padding"  # starts the names that only the amended script has


def orphans_after(member: str, listing: str, rest_of_script: str) -> list[str]:
    """Those that piggy's map has right after an overlay's last member."""
    names = re.findall(r"^[.\w]+", listing.partition("memory map")[2], re.M)
    written = re.findall(r"^ +(\S+) .*{", rest_of_script, re.M)
    return list(itertools.takewhile(lambda name: name not in written,
                                    names[names.index(member) + 1:]))


def with_overlays_spelled_out(links: Links) -> Case:
    """The case is unchanged if piggy warns of none."""
    messages = run(links.folder, links.program, "link", "@arguments", "--no-check-sections",
                   "-o", "mapped.elf", "-Map", "piggy.map").stderr
    lines = links.case.script.split("\n")
    warnings = collections.defaultdict(list)  # by the line that ends their overlay
    for line, name, words in re.findall(WARNING, messages):
        end = next(end for end in range(int(line), len(lines)) if lines[end].startswith("  }"))
        warnings[end].append((name, words))

    for end, warned in warnings.items():
        regions = " ".join(re.findall(r"(?:AT)?>\w+", lines[end]))
        last = end  # an orphan goes past the symbols that follow, up to the first move of dot
        while re.match(r"  (\w+\()?s\d+ = ", lines[last + 1]):
            last += 1
        orphans = [name for name, words in warned if words == "follows this"]
        if len(orphans) < len(warned):
            # After an empty last member, the region's next address is still inside the window.
            name = f"{PADDING}{end}"
            lines[last] += f" {name} = .; {name} : {{ . = ABSOLUTE({name}); }} {regions}"
        listed = orphans_after(lines[end - 1].split()[0], (links.folder / "piggy.map").read_text(),
                               "\n".join(lines[end:]))
        # The map leaves out an empty orphan, which can spoil an overlay all the same.
        for name in dict.fromkeys(listed + orphans):
            lines[last] += f" {name} : {{ *(SORT_NONE({name})) }} {regions}"
    return links.case._replace(script="\n".join(lines))
