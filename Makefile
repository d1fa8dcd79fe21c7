# Shortcuts for CMake; docs/development.md describes them.
BUILD ?= build
JOBS ?= $(shell nproc)
CMAKE_FLAGS ?=
CTEST_FLAGS ?=
export CMAKE_GENERATOR ?= Ninja

FAST_START ?= ON
configure = cmake -S . -B $(BUILD) --log-level=WARNING -DTACHO_FAST_START=$(FAST_START) $(CMAKE_FLAGS)
compile = cmake --build $(BUILD) --parallel $(JOBS)

.PHONY: all run test lint install package clean
.NOTPARALLEL:

all:
	@scripts/install-packages build
	$(configure)
	$(compile)

run: all
	$(compile) --target words
	@scripts/demo $(BUILD)

test:
	@scripts/install-packages build test
	$(configure) -DTACHO_TESTS=ON
	$(compile) --target all unit_tests
	@scripts/with-counters ctest --test-dir $(BUILD) --parallel $(JOBS) --output-on-failure --no-tests=error $(CTEST_FLAGS)

lint:
	@scripts/install-packages build test lint
	$(configure) -DTACHO_TESTS=ON
	BUILD=$(BUILD) scripts/lint

install: all
	cmake --install $(BUILD) $(if $(PREFIX),--prefix $(PREFIX))

# A package follows the system's updates of its libraries.
package: FAST_START = OFF
package: all
	@scripts/install-packages package
	$(compile) --target package

clean:
	rm -rf $(BUILD)
