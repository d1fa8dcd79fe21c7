# Shortcuts for CMake; docs/development.md describes them.
BUILD ?= build
JOBS ?= $(shell nproc)
CMAKE_FLAGS ?=
CTEST_FLAGS ?=
export CMAKE_GENERATOR ?= Ninja

FAST_START ?= ON
configure = cmake -S . -B $(BUILD) --log-level=WARNING -DTACHO_FAST_START=$(FAST_START) $(CMAKE_FLAGS)
compile = cmake --build $(BUILD) --parallel $(JOBS)
# Only `run` and `test` install what is missing. The other targets name it.
need = scripts/install-packages --check
run test: need = scripts/install-packages

.PHONY: all run test lint install package clean
.NOTPARALLEL:

all:
	@$(need) $(or $(sets),build)
	$(configure)
	$(compile)

run: all
	$(compile) --target words
	@scripts/demo $(BUILD)

test:
	@$(need) build test
	$(configure) -DTACHO_TESTS=ON
	$(compile) --target all unit_tests
	@scripts/with-counters ctest --test-dir $(BUILD) --parallel $(JOBS) --output-on-failure --no-tests=error $(CTEST_FLAGS); \
		status=$$?; scripts/count-skips $(BUILD)/Testing/Temporary/LastTest.log && exit $$status

lint:
	@$(need) build test lint
	$(configure) -DTACHO_TESTS=ON
	BUILD=$(BUILD) scripts/lint

install: all
	cmake --install $(BUILD) $(if $(PREFIX),--prefix $(PREFIX))

# A package follows the system's updates of its libraries.
package: FAST_START = OFF
package: sets = build package
package: all
	$(compile) --target package

clean:
	rm -rf $(BUILD)
