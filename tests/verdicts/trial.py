"""One layout as files, as a question to `piggy check`, and as a boot."""
import json
import re
import struct
import subprocess
from pathlib import Path
from typing import NamedTuple

from placements import Layout
from machine import PROMPT, RAM, Machine, Stopped, power_on
from materials import GUEST, U_BOOT_CODECS, Materials, compile_tree, run

# The rest of this line only saves time.
BOOTARGS = "console=ttyAMA0 earlycon=pl011,0x9000000 lpj=1000 cryptomgr.notests kpti=0 nokaslr"


class UBoot(NamedTuple):
    """What its banner and `bdinfo` say."""
    release: str
    memory: range


class Answer(NamedTuple):
    command: str
    errors: list[str]
    regions: list[range]  # all that are on its map


def cells(memory: range) -> str:
    return f"/bits/ 64 <{memory.start:#x} {len(memory):#x}>"


def reach_prompt(machine: Machine, layout: Layout) -> None:
    if layout.loader == "u-boot":
        machine.wait_for("autoboot")
        machine.send(b"\n")
    machine.wait_for(PROMPT)


def ask_u_boot(layout: Layout, materials: Materials) -> UBoot:
    firmware = materials.firmware(layout.arch, layout.loader)
    with power_on(layout.arch, firmware, len(layout.ram), patience=30) as machine:
        reach_prompt(machine, layout)
        starts = re.findall(r"reserved\[\d+\]\s+\[(0x\w+)", machine.command("bdinfo"))
        return UBoot(re.findall(r"U-Boot (\d+\.\d+)", machine.text)[0],
                     range(min(int(start, 16) for start in starts), layout.ram.stop))


class Trial:
    def __init__(self, layout: Layout, materials: Materials, folder: Path) -> None:
        self.layout, self.materials, self.folder = layout, materials, folder
        self.console = ""
        (folder / "initrd").write_bytes(materials.initrd(layout.arch, layout.sizes["initrd"]))
        (folder / "tree").write_bytes(self.tree())
        self.file = self.kernel_file()
        # Those that are loaded on their own.
        self.parts = {name: address for name, address in layout.places.items()
                      if address is not None and layout.container != "fit"}

    def tree(self) -> bytes:
        layout = self.layout
        chosen = f'bootargs = "{BOOTARGS} {layout.bootargs}";'
        if layout.loader == "plain" and (initrd := layout.places["initrd"]):
            chosen += (f"linux,initrd-start = /bits/ 64 <{initrd}>;"
                       f"linux,initrd-end = /bits/ 64 <{initrd + layout.sizes['initrd']}>;")
        reserved = f"firmware {{ reg = {cells(layout.reserved)}; no-map; }};"
        source = (GUEST / "board.dts").read_text() + f"""/ {{
            chosen {{ {chosen} }};
            memory {{ device_type = "memory"; reg = {cells(layout.tree_memory)}; }};
            reserved-memory {{ #address-cells = <2>; #size-cells = <2>; ranges;
                               {reserved if layout.reserved else ""} }}; }};"""
        # A small tree is filled with content, and a large one with padding.
        size = layout.sizes["tree"]
        filling = "00" * (size - 1600 if size < 1 << 20 else 1)
        return compile_tree(source + f"/ {{ filling = [{filling}]; }};", "-S", str(size))

    def kernel_file(self) -> Path:
        layout, file = self.layout, self.folder / "kernel"
        payload = (self.materials.packed_image(layout.arch) if layout.is_packed else
                   self.materials.kernel(layout.arch, layout.stub, layout.codec,
                                         layout.is_appended))
        codec = U_BOOT_CODECS[layout.arch] if layout.is_packed else "none"
        kind, load = "kernel" if layout.load else "kernel_noload", f"{layout.load or 0:#x}"
        if layout.is_appended:
            file.write_bytes(payload.read_bytes() + (self.folder / "tree").read_bytes())
        elif layout.container == "uimage":
            run("mkimage", "-A", layout.arch, "-O", "linux", "-T", kind, "-C", codec, "-a", load,
                "-e", load, "-d", payload, file)
        elif layout.container == "fit":
            def node(name: str, data: Path, kind: str, codec: str, more: str) -> str:
                return (f'{name} {{ data = /incbin/("{data}"); type = "{kind}"; os = "linux";'
                        f'arch = "{layout.arch}"; compression = "{codec}"; {more} }};')
            images = node("kernel", payload, kind, codec, f"load = <{load}>; entry = <{load}>;")
            for name, kind in (("tree", "flat_dt"), ("initrd", "ramdisk")):
                place = f"load = <{layout.places[name]}>;" if layout.places[name] else ""
                images += node(name, self.folder / name, kind, "none", place)
            file.write_bytes(compile_tree(f"""/ {{ description = "trial"; timestamp = <0>;
                #address-cells = <1>; images {{ {images} }}; configurations {{ default = "only";
                only {{ kernel = "kernel"; fdt = "tree"; ramdisk = "initrd"; }}; }}; }};"""))
        else:
            return payload
        return file

    def ask(self, u_boot: UBoot | None) -> Answer:
        layout = self.layout
        words = [str(self.materials.piggy), "check", str(self.file), "--at", f"{layout.at:#x}",
                 "--ram", f"{layout.ram.start:#x}:{len(layout.ram):#x}"]
        for name, address in self.parts.items():
            words += ["--dtb" if name == "tree" else "--initrd", f"{name}@{address:#x}"]
        if layout.names_loader and u_boot:
            words += ["--loader", f"u-boot-{u_boot.release}", "--bootm-len", "64M",
                      "--loader-ram", f"{u_boot.memory.start:#x}:{len(u_boot.memory):#x}"]
            words += [f"--env={name}={value}" for name, value in layout.environment.items()]
        elif layout.names_loader:
            words += ["--loader", "plain"]
        result = subprocess.run([*words, "--json"], cwd=self.folder, capture_output=True, text=True)
        report = json.loads(result.stdout)
        errors = [it["message"] for it in report["diagnostics"] if it["severity"] == "error"]
        assert result.returncode == bool(errors), (words, result)
        regions = {(int(region["address"], 16), region["size"])
                   for stage in report.get("stages", []) for region in stage["regions"]}
        return Answer(" ".join(words), errors,
                      [range(at, at + size) for at, size in sorted(regions)])

    def start(self, machine: Machine) -> None:
        layout = self.layout
        machine.load(layout.at, self.file.read_bytes())
        for name in sorted(self.parts, reverse=True):
            machine.load(self.parts[name], (self.folder / name).read_bytes())
        if layout.loader == "plain":
            machine.send(struct.pack("<QQ", layout.at, self.parts.get("tree", 0)))
            return
        settings = {"verify": "no", **layout.environment}
        machine.command("; ".join(f"setenv {name} {value}" for name, value in settings.items()))
        line = "bootm" if layout.container else "bootz" if layout.arch == "arm" else "booti"
        line += f" {layout.at:x}"
        if self.parts:
            line += f" {self.parts['initrd']:x}:{layout.sizes['initrd']:x} {self.parts['tree']:x}"
        machine.send(f"{line}\n".encode())

    def boot(self, patience: float) -> str | None:
        """Returns why user space was not reached, or None if it was."""
        layout = self.layout
        firmware = self.materials.firmware(layout.arch, layout.loader)
        with power_on(layout.arch, firmware, layout.ram.stop - RAM, patience=30) as machine:
            reach_prompt(machine, layout)
            machine.patience = patience
            try:
                self.start(machine)
                machine.wait_for("Machine model: piggy verdicts")
                machine.wait_for("USERSPACE-OK")
            except Stopped as stop:
                return str(stop)
            finally:
                self.console = machine.text
        return None
