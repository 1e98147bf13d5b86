SUMMARY = "A toolchain for ARM boot images"
LICENSE = "MIT & 0BSD"
LIC_FILES_CHKSUM = "\
    file://${COMMON_LICENSE_DIR}/MIT;md5=0835ade698e0bcf8506ecda2f7b4f302 \
    file://${COMMON_LICENSE_DIR}/0BSD;md5=f667a3c3830a55a17ec3067709f4526c \
"

# Releases before 5.1 have no UNPACKDIR.
PIGGY_UNPACKED = "${@d.getVar('UNPACKDIR') or d.getVar('WORKDIR')}"
S = "${PIGGY_UNPACKED}/piggy"
