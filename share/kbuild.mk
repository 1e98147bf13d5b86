# Gives a kernel's boot images piggy's stub, with no patch to the kernel:
#
#     make MAKEFILES=/usr/share/piggy/kbuild.mk [PIGGY_FLAGS='--codec lz4'] zImage
#
# Each make that kbuild starts reads this file before its own. kbuild makes a file by running the
# variable cmd_NAME, and again whenever that text changes. So giving the variable another value for
# one target replaces that one step, and a make without this file puts the kernel's own image back.
# `private` keeps the value from the target's prerequisites, which use the same variables.

piggy_share := $(dir $(lastword $(MAKEFILE_LIST)))

# make passes over a file in MAKEFILES that it cannot find, as it would after kbuild changed folder.
ifeq ($(filter /%,$(piggy_share)),)
$(error piggy: MAKEFILES needs an absolute path: $(abspath $(piggy_share)kbuild.mk))
endif

# The program that came with this file, in a checkout or in an installation.
PIGGY ?= $(firstword $(realpath $(piggy_share)../build/piggy $(piggy_share)../../bin/piggy) piggy)

piggy_quote = '$(subst ','\'',$1)'
piggy_script = sh $(call piggy_quote,$(piggy_share)kbuild/$1)
piggy_program = $(call piggy_quote,$(PIGGY))
piggy_options = --kconfig $(call piggy_quote,$(or $(KCONFIG_CONFIG),.config)) $(PIGGY_FLAGS)

# The digest does nothing but change the command's text when piggy or one of its inputs has changed.
piggy_digest = $(shell $(call piggy_script,digest.sh) $(piggy_program) $(piggy_options))

# $(call piggy_pack,OUTPUT)
piggy_pack = : $(piggy_digest); $(piggy_program) zimage vmlinux -o $1 $(piggy_options)
piggy_says = PIGGY   $@

# On 32-bit ARM the zImage is the contents of an ELF file, which some builds read for themselves.
# lld warns that the object names no architecture, which must not be fatal.
arch/arm/boot/compressed/vmlinux: private quiet_cmd_ld = $(piggy_says)
arch/arm/boot/compressed/vmlinux: private cmd_ld = $(call piggy_pack,$@.piggy); \
	$(OBJCOPY) -I binary -O elf32-littlearm \
		--rename-section .data=.text,alloc,load,readonly,code,contents $@.piggy $@.piggy.o; \
	$(LD) $(filter-out --fatal-warnings,$(KBUILD_LDFLAGS)) -n $@.piggy.o -o $@ \
		-Ttext=$(or $(ZTEXTADDR),0) -e $(or $(ZTEXTADDR),0); \
	rm $@.piggy $@.piggy.o

arch/arm/boot/xipImage: private cmd_mkxip += \
	; echo 'warning: piggy leaves $@ as it is, since it runs in place and has no stub' >&2

# On arm64, piggy's image is itself an Image. piggy_image leaves one in $@.
ifeq ($(PIGGY_PACK_IMAGE),y)
arch/arm64/boot/Image: private quiet_cmd_objcopy = $(piggy_says)
arch/arm64/boot/Image: private cmd_objcopy = $(call piggy_pack,$@)
piggy_image = cp $(@D)/Image $@
else ifeq ($(filter-out n,$(PIGGY_PACK_IMAGE)),)
piggy_image = $(call piggy_pack,$@)
else
$(error piggy: PIGGY_PACK_IMAGE is y or n, not $(PIGGY_PACK_IMAGE))
endif

arch/arm64/boot/Image.gz: private quiet_cmd_gzip = $(piggy_says)
arch/arm64/boot/Image.gz: private cmd_gzip = $(piggy_image); $(call piggy_script,frame-as-gzip.sh) $@

arch/arm64/boot/vmlinuz.efi: private quiet_cmd_objcopy = $(piggy_says)
arch/arm64/boot/vmlinuz.efi: private cmd_objcopy = $(piggy_image); \
	head -c 2 $@ | grep -q MZ || { echo 'error: $@ would have no EFI entry' >&2; \
		echo 'help: drop --no-efi from PIGGY_FLAGS, or make Image.gz' >&2; false; } \
	$(if $(CONFIG_EFI_SBAT_FILE),; echo 'warning: $@ lacks the data of CONFIG_EFI_SBAT_FILE' >&2)
