# Puts piggy's stub into OpenWrt's images; docs/distributions.md is the manual.
#
#     make MAKEFILES=/usr/share/piggy/openwrt.mk [PIGGY_FLAGS='--codec lz4'] [PIGGY_DEVICES=NAME]
#
# OpenWrt's makes read this file before their own. A device's recipe is a list of steps, as
# in "kernel-bin | append-dtb | uImage none", which OpenWrt turns into commands with concat_cmd.
# This file adds the step "piggy", and overrides concat_cmd to put that step after kernel-bin.
# OpenWrt runs these recipes anew in each build, so a make without this file undoes it all.

piggy_file := $(lastword $(MAKEFILE_LIST))
# OpenWrt takes the first name in this list for its own makefile.
MAKEFILE_LIST := $(filter-out $(piggy_file),$(MAKEFILE_LIST))

# A make in another folder would pass over the file without a word.
ifeq ($(filter /%,$(piggy_file)),)
$(error piggy: MAKEFILES needs an absolute path: $(abspath $(piggy_file)))
endif

# The way to the images is the top folder, target/linux, and the target's own. Off that way the
# variable goes no further, since a package may have its own use for the name.
ifeq ($(wildcard include/image.mk generic/image image/Makefile),)
unexport MAKEFILES
MAKEOVERRIDES := $(filter-out MAKEFILES=%,$(MAKEOVERRIDES))
endif

ifneq ($(and $(TOPDIR),$(filter %/image,$(CURDIR))),)

PIGGY ?= $(or $(realpath $(dir $(piggy_file))../../bin/piggy),piggy)

# --- The step

# $< is the kernel that a recipe starts from: NAME, NAME-initramfs or NAME-initramfs.ROOTFS.
piggy_names := zImage Image vmlinux
piggy_kernel = $(if $(filter %.elf,$<),ELF,$(firstword $(subst -initramfs, ,$(notdir $<))))
piggy_is_initramfs = $(findstring -initramfs,$(notdir $<))
piggy_is_zimage = $(filter zImage,$(piggy_kernel))

# A 32-bit Image says too little about itself, so piggy gets the ELF file that OpenWrt keeps of it.
# The loader used to put that Image at the load address, and now the stub must.
piggy_is_bare = $(and $(filter arm,$(LINUX_KARCH)),$(filter Image vmlinux,$(piggy_kernel)))
piggy_elf = $(dir $<)vmlinux$(piggy_is_initramfs).debug$(suffix $<)
piggy_address = $(if $(findstring --zreladdr,$(1)),,$(addprefix --zreladdr ,$(KERNEL_LOADADDR)))
piggy_input = $(if $(piggy_is_bare),$(piggy_elf) $(call piggy_address,$(1) $(PIGGY_FLAGS)),$@)

piggy_copies = $(KDIR)/piggy/$(DEVICE_NAME)

define Build/piggy
	cd $(TOPDIR) && $(PIGGY) zimage $(piggy_input) -o $@.new --kconfig $(LINUX_DIR)/.config \
		$(1) $(PIGGY_FLAGS)
	@mv $@.new $@
	$(if $(piggy_is_initramfs),,@mkdir -p $(piggy_copies) && cp $@ $(piggy_copies)/$(piggy_kernel))
endef

# --- Its place in a kernel's recipe, which is here a word for each step, with ^ for the spaces

piggy_space := $(subst ,, )
piggy_steps = $(subst |, ,$(subst ^|^,|,$(subst $(piggy_space),^,$(strip $(subst |, | ,$(1))))))
piggy_recipe = $(subst ^, ,$(subst $(piggy_space), | ,$(strip $(1))))
piggy_from = $(wordlist $(1),$(words $(2)),$(2))
piggy_name = $(firstword $(subst ^, ,$(1)))

piggy_refuse = $(error piggy: $(DEVICE_NAME): $(strip $(1)); $(strip $(2)), or name the other \
  devices in PIGGY_DEVICES)
piggy_unknown = $(call piggy_refuse, \
  piggy has no place in the recipe "$(call piggy_recipe,$(1))" for $(notdir $<), \
  put the step piggy into it yourself)

# A target's patches to the kernel's own stub pick the root partition, feed a watchdog and the like.
piggy_patches = $(notdir $(shell grep -ls '^+++ [^/]*/arch/$(LINUX_KARCH)/boot/compressed/' \
  /dev/null $(PLATFORM_DIR)/patches/* $(PLATFORM_DIR)/patches-$(KERNEL_PATCHVER)/*))
piggy_check_patches = $(if $(filter y,$(PIGGY_DROP_PATCHES)),,$(if $(piggy_patches), \
  $(call piggy_refuse,the kernel's own stub is patched by $(piggy_patches) and piggy's is not, \
    set PIGGY_DROP_PATCHES=y if the device does without)))

# The label that a step's compression gets in a FIT or a uImage.
piggy_label = $(if $(filter lzma lzma-no-dict,$(call piggy_name,$(1))),lzma,$(if \
  $(filter gzip libdeflate-gzip,$(call piggy_name,$(1))),gzip))
piggy_has_label = $(filter fit^$(1) fit^$(1)^% uImage^$(1) uImage^$(1)^%,$(2))
piggy_unlabelled = $(patsubst fit^$(1)%,fit^none%,$(patsubst uImage^$(1)%,uImage^none%,$(2)))

# These get the steps after kernel-bin, and return the steps after piggy. Around a bare kernel,
# "lzma | fit lzma" becomes "fit none". Where the label is given in another recipe, gzip may stay:
# it only stores what is packed already. lzma would take about as long to undo as before.
piggy_after = $(if $(piggy_is_zimage),$(1), \
  $(call piggy_after_bare,$(1),$(call piggy_label,$(firstword $(1)))))
piggy_after_bare = $(if $(and $(2),$(call piggy_has_label,$(2),$(word 2,$(1)))), \
  $(call piggy_unlabelled,$(2),$(word 2,$(1))) $(call piggy_from,3,$(1)), \
  $(if $(or $(if $(1),,last),$(filter gzip,$(2)),$(call piggy_has_label,none,$(firstword $(1)))), \
    $(1),$(call piggy_unknown,kernel-bin $(1))))

piggy_insert = $(if $(and $(filter kernel-bin,$(firstword $(1))), \
    $(filter $(piggy_names),$(piggy_kernel))), \
  $(piggy_check_patches) kernel-bin piggy $(call piggy_after,$(call piggy_from,2,$(1))), \
  $(call piggy_unknown,$(1)))

piggy_is_chosen = $(filter $(or $(PIGGY_DEVICES),%),$(DEVICE_NAME))
piggy_is_in = $(filter piggy piggy^%,$(call piggy_steps,$(1)))
piggy_rewrite = $(if $(and $(piggy_is_chosen),$(if $(call piggy_is_in,$(1)),,absent)), \
  $(call piggy_recipe,$(call piggy_insert,$(call piggy_steps,$(1)))),$(1))

# --- The other recipes

# Some fill a boot partition from kbuild's file, and not from what the kernel's recipe made of it.
piggy_swap = $(subst $(KDIR)/$(1) ,$(piggy_copies)/$(1) ,$(2))
piggy_redirect = $(if $(and $(KERNEL),$(or $(piggy_is_chosen),$(call piggy_is_in,$(KERNEL)))),$(call \
  piggy_swap,zImage,$(call piggy_swap,Image,$(call piggy_swap,vmlinux,$(1)))),$(1))

piggy_equal = $(and $(findstring $(1),$(2)),$(findstring $(2),$(1)))
piggy_is_kernels = $(or $(call piggy_equal,$(1),$(KERNEL)),$(call piggy_equal,$(1),$(KERNEL_INITRAMFS)))
piggy_commands = $(call split_args,$(strip $(1)),build_cmd)

override concat_cmd = $(if $(piggy_is_kernels),$(call piggy_commands,$(call \
  piggy_rewrite,$(1))),$(call piggy_redirect,$(call piggy_commands,$(1))))

# --- Mistakes that would leave the stock kernel in an image without a word

piggy_strangers = $(strip $(foreach name,$(PIGGY_DEVICES), \
  $(if $(filter $(name),$(TARGET_DEVICES)),,$(name))))

.PHONY: piggy-check
image_prepare: piggy-check
piggy-check:
	$(if $(filter arm arm64,$(LINUX_KARCH)),,$(error piggy: this target is $(LINUX_KARCH), not ARM))
	$(if $(IB),$(error piggy: the Image Builder's kernels are finished; use the full build))
	$(if $(TARGET_DEVICES),,$(error piggy: this target makes its images without recipes of steps))
	$(if $(piggy_strangers),$(error piggy: PIGGY_DEVICES names $(piggy_strangers), which this \
	  target does not have))

endif
