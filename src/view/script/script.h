/* Samples and other records, one after another, as 'perf script' prints them. */
#pragma once

#include "perfdata/decode/tracepoints.h"
#include "profile/event_view.h"
#include "profile/metrics/recorded.h"
#include "stream/stream.h"
#include "view/script/script_fields.h"

struct script_options {
	struct field_request fields;
	struct metric_choice metrics; /* for the field `metric` */
	bool hides_stacks, nanoseconds, relative_time, delta_time, full_source_paths,
		merges_core_types;
	/* Which records other than samples to print. */
	bool tasks, mappings, switches, losses, namespaces, cgroups, rounds, bpf, text_pokes;
	/* Gives each event's samples a place of their own. May be NULL. */
	struct tacho_error *(*choose_out)(void *context, const struct recorded_event *event,
					  struct out **out);
	void *context;
};

/* Reads the stream to its end, or until the output fails. */
MUST_CHECK struct tacho_error *print_script(struct out *out, const struct script_options *options,
					    struct stream *stream);
