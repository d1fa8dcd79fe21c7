/* Compiles every CPU's files ahead, so that no user's first run has to. */
#include <stdatomic.h>

#include "base/parallel.h"
#include "catalog/cache.h"
#include "catalog/import/steps.h"

/* With an identity that no mapfile.csv has, for the CPUs that get only the common files. */
static const struct {
	const char *name, *unknown_cpuid;
} architectures[] = {
	{.name = "x86", .unknown_cpuid = "Unknown-0-0"},
	{.name = "arm64", .unknown_cpuid = "0xffffffffffffffff"},
	{.name = "riscv", .unknown_cpuid = "0x0-0x0-0x0"},
	{.name = "powerpc", .unknown_cpuid = "0x00000000"},
};

struct precompilation {
	const struct import *import;
	const mapped_model_vec *models;
	atomic_size_t done;
};

static struct tacho_error *take_turn(void *context, size_t index)
{
	struct precompilation *work = context;

	TRY(import_report(work->import, "Compiling",
			  (double)work->done++ / (double)work->models->count));
	/* A pattern matches itself, so it can stand for its CPUs. */
	return cache_precompile(work->import->draft, work->models->items[index].pattern);
}

struct tacho_error *import_precompile(struct import *import)
{
	AUTO_VEC mapped_model_vec models = {0};

	for (size_t i = 0; i < ARRAY_SIZE(architectures); i++) {
		TRY(import_list_models(import, architectures[i].name, &models));
		TRY(VEC_PUSH(&models,
			     (struct mapped_model){.pattern = architectures[i].unknown_cpuid}));
	}
	return parallel_for(models.count, take_turn,
			    &(struct precompilation){.import = import, .models = &models});
}
