# Short cuts for Debian 12. Each installs the packages of packages.txt that it lacks; CMake does the
# building, and works without this file.
#
#   make                     build/piggy
#   make demo [KERNEL=file]  takes the example, or your kernel, through `piggy build` and boots it;
#                            ARGS go to `piggy build`
#   make deb                 a Debian package, in build/
#   make test                the tests that every change must pass; ARGS go to ctest
#   make test-extra          the slow ones: a second build, and long random runs
#   make test-full           both
#   make lint                formatting and static checks
#   make bench               piggy beside the kernel's own tools; ARGS go to bench/run

BUILD ?= build
JOBS ?= $(shell nproc)

# The generator and the launcher are chosen once, when the build folder is made.
first_flags = $(if $(shell command -v ninja),-G Ninja) \
              $(if $(shell command -v ccache),-DCMAKE_CXX_COMPILER_LAUNCHER=ccache)
configure = cmake -B $(BUILD) --log-level=WARNING $(CMAKE_FLAGS) \
            $(if $(wildcard $(BUILD)/CMakeCache.txt),,$(first_flags))
compile = MAKEFLAGS=--no-print-directory cmake --build $(BUILD) -j $(JOBS)

.PHONY: piggy demo deb test test-extra test-full test-setup test-kernels test-programs lint bench clean
.NOTPARALLEL:

piggy:
	@tools/install-packages build
	$(configure)
	$(compile) --target piggy

demo: piggy
	@tools/install-packages boot
	PATH="$(abspath $(BUILD)):$$PATH" examples/hello-kernel/demo $(BUILD)/demo "$(KERNEL)" $(ARGS)

deb: piggy
	@tools/install-packages deb
	cd $(BUILD) && cpack

test: selection = -LE '^full$$'
test-extra: selection = -L '^full$$'
test test-extra test-full: test-setup
	ctest --test-dir $(BUILD) -j $(JOBS) --output-on-failure --no-tests=error $(selection) $(ARGS)

# Installing packages and making the kernels often leave a core idle, so they run beside the build.
test-setup:
	@tools/install-packages build gtest fuzz
	@echo test-kernels test-programs | xargs -n 1 -P 2 $(MAKE) --no-print-directory \
	  LINT_PACKAGES=$(filter lint,$(MAKECMDGOALS))

test-kernels:
	@tools/install-packages boot deb kernels test $(LINT_PACKAGES)
	tools/reference-kernels

test-programs:
	$(configure) -DPIGGY_TESTS=ON
	$(compile)

lint:
	@tools/install-packages build gtest lint
	$(configure) -DPIGGY_TESTS=ON
	tools/lint --build $(BUILD) -j $(JOBS)

bench: piggy
	@tools/install-packages boot kernels bench
	tools/reference-kernels
	bench/run --build $(BUILD) $(ARGS)

clean:
	rm -rf $(BUILD)
