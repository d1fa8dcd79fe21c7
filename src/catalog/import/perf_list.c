/* Turns what 'perf list --json' prints into a catalog for this machine's CPUs. */
#include "catalog/import/steps.h"

#include <jansson.h>

#include "base/out.h"
#include "base/text.h"
#include "catalog/identity.h"
#include "machine/machine.h"

#define MODEL_FOLDER "from-perf"

static const char *text_of(json_t *entry, const char *field)
{
	const char *text = json_string_value(json_object_get(entry, field));

	return text ? text : "";
}

static struct tacho_error *set_text(json_t *entry, const char *field, struct out *text)
{
	TRY(out_flush(text));
	return json_object_set_new(entry, field, json_string(out_string(text))) ? error_no_memory()
										: NULL;
}

/* Events without a topic come from sysfs, and tacho knows the legacy and tool events itself. */
static bool is_vendor_event(json_t *entry)
{
	const char *topic = text_of(entry, "Topic"), *name = text_of(entry, "EventName");

	return *name && !strpbrk(name, "/:") && *topic && !text_starts_with(topic, "legacy") &&
	       strchr(text_of(entry, "Encoding"), '/');
}

/* The period is a suggestion for sampling, and no part of the encoding. */
static struct tacho_error *tidy_event(struct arena *arena, json_t *entry)
{
	AUTO_OUT struct out encoding = OUT_MEMORY;
	AUTO_OUT struct out period = OUT_MEMORY;
	AUTO_VEC string_vec terms = {0};

	TRY(text_split(arena, strchr(text_of(entry, "Encoding"), '/'), ",/", &terms));
	VEC_FOREACH(term, &terms) {
		if (text_starts_with(*term, "period="))
			out_text(&period, *term + strlen("period="));
		else
			out_printf(&encoding, "%s%s", encoding.length ? "," : "", *term);
	}
	json_object_del(entry, "EventType");
	json_object_del(entry, "EventAlias");
	if (period.length)
		TRY(set_text(entry, "SampleAfterValue", &period));
	return set_text(entry, "Encoding", &encoding);
}

/* perf prints a metric once for each of its groups. */
static struct tacho_error *merge_metric(json_t *entry, json_t *seen, bool *is_new)
{
	AUTO_FREE char *key =
		text_format("%s %s", text_of(entry, "Unit"), text_of(entry, "MetricName"));
	AUTO_OUT struct out groups = OUT_MEMORY;

	TRY_ALLOC(key);
	json_t *first = json_object_get(seen, key);
	if ((*is_new = !first))
		return json_object_set(seen, key, entry) ? error_no_memory() : NULL;
	out_printf(&groups, "%s;%s", text_of(first, "MetricGroup"), text_of(entry, "MetricGroup"));
	return set_text(first, "MetricGroup", &groups);
}

static struct tacho_error *convert(struct import *import, json_t *list, json_t *kept)
{
	json_auto_t *seen = json_object();

	TRY_ALLOC(seen);
	for (size_t i = 0; i < json_array_size(list); i++) {
		json_t *entry = json_array_get(list, i);
		bool keeps = is_vendor_event(entry);

		if (keeps)
			TRY(tidy_event(&import->arena, entry));
		else if (*text_of(entry, "MetricName") && *text_of(entry, "MetricExpr"))
			TRY(merge_metric(entry, seen, &keeps));
		if (text_equal(text_of(entry, "MetricGroup"), "No_group"))
			json_object_del(entry, "MetricGroup");
		if (keeps && json_array_append(kept, entry))
			return error_no_memory();
	}
	return NULL;
}

struct tacho_error *import_perf_list(struct import *import, const char *text,
				     const string_vec *cpuids)
{
	json_error_t problem;
	json_auto_t *list = json_loads(text, 0, &problem);
	json_auto_t *kept = json_array();
	AUTO_OUT struct out mapfile = OUT_MEMORY;
	const char *architecture = cpuid_architecture(cpuids->items[0]);

	if (!json_is_array(list))
		return error_hint(
			error_new("'perf list --json' did not print a JSON list: %s",
				  list ? "it is another value" : problem.text),
			"it takes perf 6.2 or later; 'tacho catalog update' needs no perf");
	TRY_ALLOC(kept);
	TRY(convert(import, list, kept));
	if (!json_array_size(kept) || !*architecture)
		return error_hint(
			error_new("perf lists no vendor events or metrics for this machine"),
			"'tacho catalog update' gets them from a kernel's source");
	VEC_FOREACH(cpuid, cpuids)
		out_printf(&mapfile, "%s,v1," MODEL_FOLDER ",core\n", *cpuid);
	AUTO_FREE char *converted = json_dumps(kept, JSON_INDENT(1));
	const char *map_name = arena_format(&import->arena, "%s/mapfile.csv", architecture);
	const char *list_name =
		arena_format(&import->arena, "%s/" MODEL_FOLDER "/perf-list.json", architecture);
	TRY_ALLOC(converted && map_name && list_name && !mapfile.failure);
	import->version = "perf's list";
	import->source = "perf list --json";
	TRY(import_add_file(import, map_name, mapfile.bytes, mapfile.length));
	return import_add_file(import, list_name, converted, strlen(converted));
}
