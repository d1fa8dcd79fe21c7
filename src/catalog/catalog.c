#include "catalog/internal.h"

#include "base/text.h"

#include <math.h>

struct tacho_error *constant_parse(struct arena *arena, const char *text,
				   struct catalog_constant *constant)
{
	char *name = arena_string(arena, text + (*text == '#'));

	TRY_ALLOC(name);
	char *sign = strchr(name, '=');

	*constant = (struct catalog_constant){0};
	if (!sign || sign == name || !parse_double(text_trim(sign + 1), &constant->value) ||
	    !isfinite(constant->value))
		return NULL;
	*sign = '\0';
	constant->name = text_trim(name);
	return NULL;
}

struct define *catalog_find_define(const struct catalog *catalog, const char *name)
{
	VEC_FOREACH(define, &catalog->defines)
		if (text_equal_nocase(define->constant.name, name))
			return define;
	return NULL;
}

static struct tacho_error *add_define(struct catalog *catalog, const char *text)
{
	struct define define = {0};

	TRY(constant_parse(&catalog->arena, text, &define.constant));
	if (!define.constant.name)
		return error_hint(error_new("cannot define '%s'", text),
				  "give a name and a number, as in --define ddr_peak_rate=12.8e9");
	define.constant.defined = true;
	struct define *earlier = catalog_find_define(catalog, define.constant.name);

	if (!earlier)
		return VEC_PUSH(&catalog->defines, define);
	*earlier = define;
	return NULL;
}

bool catalog_constant(struct catalog *catalog, const struct catalog_metric *metric,
		      const char *name, double *value)
{
	struct define *define = catalog_find_define(catalog, name);

	if (metric->constant_count)
		catalog->known_constant = metric->constants[0].name;
	if (define) {
		define->used = true;
		*value = define->constant.value;
		return true;
	}
	for (size_t i = 0; i < metric->constant_count; i++) {
		if (text_equal_nocase(metric->constants[i].name, name)) {
			*value = metric->constants[i].value;
			return true;
		}
	}
	return false;
}

struct tacho_error *catalog_check_defines(const struct catalog *catalog)
{
	VEC_FOREACH(define, &catalog->defines) {
		if (define->used)
			continue;
		struct tacho_error *error = error_new("no chosen metric has a constant named '%s'",
						      define->constant.name);

		return catalog->known_constant
			       ? error_hint(error, "did you mean '%s'?", catalog->known_constant)
			       : error_hint(error, "'tacho explain METRIC' shows its constants");
	}
	return NULL;
}

static struct tacho_error *load_model(struct catalog *catalog, struct model *model)
{
	/* A second core type would only repeat what is said about the user's files. */
	const struct notes *notes = catalog->models.count ? NULL : catalog->notes;

	TRY(layers_add_built_in(&model->layers, "index.json", model->cpuid));
	TRY(layers_add_imported(&model->layers, model->cpuid));
	TRY(model_add_fallbacks(catalog->machine, model));
	TRY(layers_add_user(&model->layers, model->cpuid, notes));
	TRY(layers_add_metric_files(&model->layers, &catalog->metric_files, model->cpuid, notes));
	return VEC_PUSH(&catalog->models, model);
}

static struct tacho_error *find_model(struct catalog *catalog, const struct pmu *pmu,
				      const struct model **found)
{
	const char *cpuid;

	TRY(machine_cpuid(catalog->machine, pmu, &cpuid));
	VEC_FOREACH(model, &catalog->models) {
		if (text_equal((*model)->cpuid, cpuid)) {
			*found = *model;
			return NULL;
		}
	}
	struct model *model = arena_alloc(&catalog->arena, sizeof(*model));

	TRY_ALLOC(model);
	model->cpuid = cpuid;
	*found = model;
	struct tacho_error *error = load_model(catalog, model);

	if (error)
		layers_free(&model->layers);
	return error;
}

struct tacho_error *catalog_view(struct catalog *catalog, const struct pmu *pmu, struct view **view)
{
	struct view fresh = {.catalog = catalog, .pmu = pmu};

	VEC_FOREACH(known, &catalog->views) {
		if ((*known)->pmu == pmu) {
			*view = *known;
			return NULL;
		}
	}
	TRY(find_model(catalog, pmu, &fresh.model));
	TRY_ALLOC(*view = arena_copy(&catalog->arena, &fresh, sizeof(fresh)));
	return VEC_PUSH(&catalog->views, *view);
}

struct tacho_error *view_result(struct view *view, const void *identity, const void ***result)
{
	struct catalog *catalog = view->catalog;
	const void *key[] = {view, identity};
	uint32_t id;

	TRY(intern(&catalog->result_keys, key, sizeof(key), &id));
	TRY(VEC_EXTEND_TO(&catalog->results, id + 1));
	*result = &catalog->results.items[id];
	return NULL;
}

static struct tacho_error *take_options(struct catalog *catalog,
					const struct catalog_options *options)
{
	const struct model *model;

	catalog->notes = options->notes;
	VEC_FOREACH(define, &options->defines)
		TRY(add_define(catalog, *define));
	VEC_FOREACH(path, &options->metric_files) {
		const char *copy = arena_string(&catalog->arena, *path);

		TRY_ALLOC(copy);
		TRY(VEC_PUSH(&catalog->metric_files, copy));
	}
	/* A file that was named must be good even if nothing in it is used. */
	return catalog->metric_files.count ? find_model(catalog, NULL, &model) : NULL;
}

struct tacho_error *catalog_open(struct machine *machine, const struct catalog_options *options,
				 struct catalog **catalog)
{
	AUTO(catalog_close_p) struct catalog *opened = calloc(1, sizeof(*opened));

	TRY_ALLOC(opened);
	opened->machine = machine;
	if (options)
		TRY(take_options(opened, options));
	*catalog = TAKE(opened);
	return NULL;
}

void catalog_close(struct catalog *catalog)
{
	if (!catalog)
		return;
	VEC_FOREACH(view, &catalog->views) {
		map_free(&(*view)->verdicts);
		VEC_FREE(&(*view)->metrics);
	}
	VEC_FOREACH(model, &catalog->models)
		layers_free(&(*model)->layers);
	VEC_FREE(&catalog->views);
	VEC_FREE(&catalog->models);
	VEC_FREE(&catalog->defines);
	VEC_FREE(&catalog->metric_files);
	VEC_FREE(&catalog->results);
	interner_free(&catalog->result_keys);
	arena_free(&catalog->arena);
	free(catalog);
}
