# Shortcuts for CMake; docs/development.md describes them.
BUILD ?= build
JOBS ?= $(shell nproc)
CMAKE_FLAGS ?=
CTEST_FLAGS ?=
# The source of the vendors' catalog: a kernel's git URL, tarball or tree, or none. Empty: fetch it.
CATALOG ?=
export CMAKE_GENERATOR ?= Ninja

FAST_START ?= ON
configure = cmake -S . -B $(BUILD) --log-level=WARNING -DTACHO_FAST_START=$(FAST_START) $(CMAKE_FLAGS)
compile = cmake --build $(BUILD) --parallel $(JOBS)
# Only `run` and `test` install what is missing. The other targets name it.
need = scripts/install-packages --check
run test: need = scripts/install-packages

.PHONY: all vendor-catalog run test lint install package clean
.NOTPARALLEL:

all:
	@$(need) build $(sets)
	$(configure)
	$(compile)

vendor-catalog: sets += catalog
vendor-catalog: all
	@scripts/ship-catalog $(BUILD) $(CATALOG)

run: vendor-catalog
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
	$(compile) --target generated_headers
	BUILD=$(BUILD) scripts/lint

install: vendor-catalog
	cmake --install $(BUILD) $(if $(PREFIX),--prefix $(PREFIX))

# A package follows the system's updates of its libraries.
package: FAST_START = OFF
package: sets += package
package: vendor-catalog
	$(compile) --target package

clean:
	rm -rf $(BUILD)
