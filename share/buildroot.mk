# Gives the kernel that Buildroot ships piggy's stub. In the configuration:
#
#     BR2_PACKAGE_OVERRIDE_FILE="/usr/share/piggy/buildroot.mk"
#
# local.mk or an external.mk may include it instead. Buildroot reads the last after its rules for
# Linux and the others before them, so nothing here may depend on the order.

piggy_share := $(abspath $(dir $(lastword $(MAKEFILE_LIST))))

# Named as the override file, this one has taken the place of local.mk.
ifeq ($(abspath $(PACKAGE_OVERRIDE_FILE)):$(piggy_is_included),$(piggy_share)/buildroot.mk:)
piggy_is_included := y
-include $(CONFIG_DIR)/local.mk
endif

ifeq ($(BR2_LINUX_KERNEL):$(BR2_arm)$(BR2_armeb)$(BR2_aarch64)$(BR2_aarch64_be),y:y)

ifeq ($(BR2_LINUX_KERNEL_VMLINUX),y)
$(warning piggy: the kernel ships as a vmlinux, which has no stub; choose another binary format)
endif

# Whatever format an arm64 board ships is its Image, or is made from that.
PIGGY_PACK_IMAGE ?= y

piggy_quote = '$(subst ','\'',$1)'
# $(call piggy_pass,NAME): the variable as one argument of the kernel's make, if it is set.
piggy_pass = $(if $($1),$1=$(call piggy_quote,$(subst $$,$$$$,$($1))))
piggy_make_flags = MAKEFILES=$(call piggy_quote,$(piggy_share)/kbuild.mk) \
	$(foreach name,PIGGY PIGGY_FLAGS PIGGY_PACK_IMAGE,$(call piggy_pass,$(name)))

$(BUILD_DIR)/linux-%/.stamp_built: private LINUX_MAKE_FLAGS += $(piggy_make_flags)
linux-rebuild-with-initramfs: private LINUX_MAKE_FLAGS += $(piggy_make_flags)

# Buildroot takes a kernel that has .stamp_built to be up to date. So one with piggy's stub has
# .stamp_piggy instead, which holds the flags, and a make without this file builds it again.
piggy_print_flags = printf '%s\n' $(piggy_make_flags)
PIGGY_WRITE_STAMP = $(Q)$(piggy_print_flags) >$(@D)/.stamp_piggy
PIGGY_REMOVE_STAMP = $(Q)rm -f $(@D)/.stamp_built
LINUX_POST_BUILD_HOOKS += PIGGY_WRITE_STAMP
LINUX_POST_INSTALL_IMAGES_HOOKS += PIGGY_REMOVE_STAMP

piggy_kernels := $(dir $(wildcard $(BUILD_DIR)/linux-*/vmlinux))
ifneq ($(piggy_kernels),)
# make does not miss a secondary file, as long as what it was made from is unchanged.
.SECONDARY: $(piggy_kernels:=.stamp_built)
$(foreach folder,$(piggy_kernels),$(eval $(folder).stamp_built: $(folder).stamp_piggy))

.PHONY: piggy-compare
$(piggy_kernels:=.stamp_piggy): piggy-compare
	$(Q)[ ! -e $(@D)/.stamp_built ] && $(piggy_print_flags) | cmp -s - $@ || touch $@
endif

endif
