/* Event names that no layer has, from libpfm4. */
#include "base/dynamic.h"
#include "base/lower_case.h"
#include "base/text.h"
#include "catalog/internal.h"

#include <inttypes.h>
#include <perfmon/pfmlib.h>

struct libpfm {
	DYNAMIC_POINTER(pfm_initialize);
	DYNAMIC_POINTER(pfm_get_os_event_encoding);
	bool ready;
};

/* pfm_perf_encode_arg_t, whose header would bring a second copy of the kernel's perf_event.h. */
struct encode_argument {
	struct event_attr *attr;
	char **full_name;
	size_t size;
	int index, cpu, flags, padding;
};

static struct tacho_error *load_library(struct catalog *catalog)
{
	static const struct dynamic_function functions[] = {
		DYNAMIC_FUNCTION(struct libpfm, pfm_initialize),
		DYNAMIC_FUNCTION(struct libpfm, pfm_get_os_event_encoding),
		{0},
	};
	struct libpfm *library = arena_alloc(&catalog->arena, sizeof(*library));

	TRY_ALLOC(catalog->libpfm = library);
	TRY(dynamic_load("libpfm.so.4", "libpfm4", functions, library));
	library->ready = library->pfm_initialize() == PFM_SUCCESS;
	return NULL;
}

/* libpfm4 writes EVENT:UMASK where the kernel's catalog writes EVENT.UMASK, and takes both. */
static bool encode(const struct libpfm *library, const char *name, struct event_attr *attr)
{
	struct encode_argument argument = {.attr = attr, .size = sizeof(argument)};

	return library->ready &&
	       library->pfm_get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT,
						  &argument) == PFM_SUCCESS;
}

static bool is_for(const struct event_attr *attr, const struct pmu *pmu)
{
	return attr->type == pmu->type ||
	       (attr->type == PERF_TYPE_RAW && text_starts_with(pmu->name, "arm"));
}

struct tacho_error *catalog_find_libpfm_event(struct catalog *catalog, const struct pmu *pmu,
					      const char *name, const struct catalog_event **event)
{
	const char *pretended = getenv("PERF_CPUID");
	struct event_attr attr = {0};
	struct catalog_event found = {
		.brief = "",
		.details = "",
		.topic = "",
		.unit = "",
		.scale = 1,
		.origin = {.layer = LAYER_LIBPFM, .file = "libpfm.so.4"},
	};

	*event = NULL;
	if ((pretended && *pretended) || pmu->kind != PMU_CORE)
		return NULL;
	if (!catalog->libpfm)
		TRY(error_unless_optional(load_library(catalog)));
	if (!catalog->libpfm || !encode(catalog->libpfm, name, &attr) || !is_for(&attr, pmu))
		return NULL;
	TRY_ALLOC(found.name = arena_lower_case(&catalog->arena, name));
	TRY_ALLOC(found.terms =
			  arena_format(&catalog->arena, "config=0x%" PRIx64 ",config1=0x%" PRIx64,
				       (uint64_t)attr.config, (uint64_t)attr.config1));
	TRY_ALLOC(*event = arena_copy(&catalog->arena, &found, sizeof(found)));
	return NULL;
}
