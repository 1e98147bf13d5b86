# For an ARM or arm64 kernel's recipe: its images get piggy's stub. ../piggy.conf turns it on.

# Options of `piggy zimage`, as a shell reads them.
PIGGY_FLAGS ??= ""
# Whatever type an arm64 machine ships is its Image, or is made from that.
PIGGY_PACK_IMAGE ??= "y"

DEPENDS:append = " piggy-native"

def piggy_make_flags(d: "bb.data_smart.DataSmart") -> str:
    import shlex
    return "PIGGY_FLAGS=" + shlex.quote(d.getVar("PIGGY_FLAGS").replace("$", "$$"))

EXTRA_OEMAKE:append = " MAKEFILES=${STAGING_DATADIR_NATIVE}/piggy/kbuild.mk"
EXTRA_OEMAKE:append = " PIGGY_PACK_IMAGE=${PIGGY_PACK_IMAGE}"
EXTRA_OEMAKE:append = " ${@piggy_make_flags(d)}"

# A changed hook must make the image again. BitBake already knows when its own outputs change.
def piggy_input_files(d: "bb.data_smart.DataSmart") -> str:
    import re
    import shlex
    try:
        words = shlex.split(d.getVar("PIGGY_FLAGS"))
    except ValueError as error:
        bb.fatal("PIGGY_FLAGS: %s" % error)
    inputs = (re.sub(r"^--[\w-]+=", "", word) for before, word in zip([""] + words, words)
              if before != "--stub-elf" and not word.startswith("--stub-elf="))
    paths = [path for path in inputs
             if os.path.isabs(path) and not path.startswith(d.getVar("TMPDIR") + "/")]
    return " ".join("%s:%s" % (path, os.path.exists(path)) for path in paths)

do_compile[file-checksums] += "${@piggy_input_files(d)}"

# U-Boot would have unpacked a bare 32-bit kernel to its load address, so now the stub must.
def piggy_address_flag(d: "bb.data_smart.DataSmart") -> str:
    if (d.getVar("ARCH") != "arm" or d.getVar("UBOOT_MKIMAGE_KERNEL_TYPE") != "kernel"
            or "--zreladdr" in d.getVar("PIGGY_FLAGS")):
        return ""
    cells = (d.getVar("UBOOT_LOADADDRESS") or "").split()
    return "--zreladdr 0x" + cells[-1].lower().replace("0x", "") if cells else ""

# Yocto makes a FIT, and a uImage unless KEEPUIMAGE is "yes", from a linux.bin that it takes from an
# ELF file. That is piggy's already if it is compressed/vmlinux, which only a zImage's build makes.
uboot_prep_kimage:append() {
	if [ -n "${UBOOT_ENTRYSYMBOL}" ]; then
		bbfatal "UBOOT_ENTRYSYMBOL names a place in the kernel, but piggy's image starts at its first byte. Set UBOOT_ENTRYPOINT instead."
	fi
	if [ "$vmlinux_path" != "arch/${ARCH}/boot/compressed/vmlinux" ]; then
		piggy zimage "$vmlinux_path" -o "${output_dir:-.}/linux.bin" --kconfig .config \
			${@piggy_address_flag(d)} ${PIGGY_FLAGS}
		# Some releases read the variable, and others the file.
		linux_comp=none
		printf none > "${output_dir:-.}/linux_comp"
	fi
}
