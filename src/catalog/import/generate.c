/* Runs the kernel's scripts that make the lpm_* metrics and the legacy cache events. */
#include <stdatomic.h>

#include "base/parallel.h"
#include "base/text.h"
#include "catalog/import/steps.h"
#include "catalog/import/tool.h"
#include "catalog/layers.h"

struct generator_run {
	const char *script;
	const char *arguments[4];
	const char *file; /* that its output becomes */
	struct tool_result result;
};

struct generation {
	struct import *import;
	const char *scripts;
	const char *bytecode_option;
	VEC(struct generator_run) runs;
	atomic_size_t done;
};

static void generation_free(struct generation *generation)
{
	VEC_FOREACH(run, &generation->runs)
		tool_result_free(&run->result);
	VEC_FREE(&generation->runs);
}

/* Older kernels lack some scripts, or all. */
static struct tacho_error *plan_run(struct generation *generation, struct generator_run run)
{
	TRY_ALLOC(run.script = arena_format(&generation->import->arena, "%s/%s",
					    generation->scripts, run.script));
	TRY_ALLOC(run.file);
	return access(run.script, F_OK) == 0 ? VEC_PUSH(&generation->runs, run) : NULL;
}

static struct tacho_error *plan_model(struct generation *generation, const char *architecture,
				      const char *folder)
{
	struct import *import = generation->import;
	struct generator_run run = {.script = text_starts_with(folder, "amd") ? "amd_metrics.py"
									      : "intel_metrics.py"};
	const char **argument = run.arguments;

	if (text_equal(architecture, "arm64")) {
		if (!text_starts_with(folder, "arm/"))
			return NULL;
		run.script = "arm64_metrics.py";
		*argument++ = "arm";
	}
	*argument++ = path_base_name(folder);
	*argument++ = import->draft;
	run.file = arena_format(&import->arena, "%s/%s/extra-metrics.json", architecture, folder);
	TRY(plan_run(generation, run));
	*argument = "-metricgroups";
	run.file =
		arena_format(&import->arena, "%s/%s/extra-metricgroups.json", architecture, folder);
	return plan_run(generation, run);
}

static struct tacho_error *plan(struct generation *generation)
{
	static const char *const architectures[] = {"x86", "arm64"};

	for (size_t i = 0; i < ARRAY_SIZE(architectures); i++) {
		AUTO_VEC mapped_model_vec models = {0};

		TRY(import_list_models(generation->import, architectures[i], &models));
		VEC_FOREACH(model, &models)
			TRY(plan_model(generation, architectures[i], model->folder));
	}
	return plan_run(generation,
			(struct generator_run){.script = "make_legacy_cache.py",
					       .file = "common/common/legacy-cache.json"});
}

static struct tacho_error *take_turn(void *context, size_t index)
{
	struct generation *generation = context;
	struct generator_run *run = &generation->runs.items[index];
	const char *words[] = {"python3",
			       "-E",
			       "-X",
			       generation->bytecode_option,
			       run->script,
			       run->arguments[0],
			       run->arguments[1],
			       run->arguments[2],
			       run->arguments[3],
			       NULL};
	struct tacho_error *error =
		tool_run(generation->import,
			 &(struct tool_call){.words = words,
					     .name = path_base_name(run->script),
					     .stage = "Generating metrics",
					     .fraction = (double)generation->done /
							 (double)generation->runs.count},
			 &run->result);

	generation->done++;
	return error;
}

struct tacho_error *import_generate(struct import *import, const char *scripts,
				    enum generator_policy policy)
{
	AUTO(generation_free) struct generation generation = {.import = import, .scripts = scripts};

	TRY(plan(&generation));
	if (!generation.runs.count)
		return NULL;
	/* Python would otherwise write into the user's tree. */
	TRY_ALLOC(generation.bytecode_option =
			  arena_format(&import->arena, "pycache_prefix=%s/python", import->work));
	if (policy == GENERATORS_RUN) {
		struct tacho_error *error =
			parallel_for(generation.runs.count, take_turn, &generation);

		if (!error) {
			/* Only now, since the scripts read the folders that these go into. */
			VEC_FOREACH(run, &generation.runs)
				TRY(import_add_file(import, run->file, run->result.output,
						    strlen(run->result.output)));
			return NULL;
		}
		if (import_must_end(error))
			return error;
		note_error(import->notes, error_prefix(error, "the lpm_* metrics are left out"));
	}
	TRY_ALLOC(import->version = arena_format(&import->arena, "%s" WITHOUT_GENERATED,
						 import->version ? import->version
								 : UNKNOWN_CATALOG_VERSION));
	return NULL;
}
