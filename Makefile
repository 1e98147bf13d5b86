# Short cuts for Debian 12. Each installs the packages of packages.txt that it lacks; CMake does the
# building, and works without this file.
#
#   make                     build/piggy
#   make demo [KERNEL=file]  takes the example, or your kernel, through `piggy build` and boots it;
#                            ARGS go to `piggy build`
#   make deb                 a Debian package, in build/
#   make test                every test; ARGS go to ctest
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

.PHONY: piggy demo deb test lint bench clean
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

test:
	@tools/install-packages build boot deb kernels gtest test
	tools/reference-kernels
	$(configure) -DPIGGY_TESTS=ON
	$(compile)
	ctest --test-dir $(BUILD) -j $(JOBS) --output-on-failure --no-tests=error $(ARGS)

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
