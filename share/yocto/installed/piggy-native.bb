# Stages the installed piggy that this file came with, so that nothing needs to be compiled.
require ../piggy-native.inc

FILESEXTRAPATHS:prepend := "${@os.path.normpath(d.expand('${PIGGY_SHARE}/../..'))}:${PIGGY_SHARE}:"
SRC_URI = "file://bin/piggy;subdir=piggy file://kbuild.mk;subdir=piggy file://kbuild;subdir=piggy"

inherit native

INHIBIT_SYSROOT_STRIP = "1"

do_install() {
	install -D ${S}/bin/piggy ${D}${bindir}/piggy
	install -d ${D}${datadir}/piggy
	cp -R ${S}/kbuild.mk ${S}/kbuild ${D}${datadir}/piggy
}
