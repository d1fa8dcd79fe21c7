#include "analysis/syscall/sources.h"

#include "base/text.h"

#include <fnmatch.h>

static bool has_tracepoint(const struct stream *stream, const char *prefix, const char *suffix)
{
	VEC_FOREACH(event, &stream->info->events) {
		const char *name =
			(*event)->attr.type == PERF_TYPE_TRACEPOINT && stream->tracepoints
				? tracepoints_name(stream->tracepoints, (*event)->attr.config)
				: NULL;

		if (name && text_starts_with(name, prefix) &&
		    text_equal(name + strlen(prefix), suffix))
			return true;
	}
	return false;
}

static bool has_whole_calls(const struct stream *stream, const char *name)
{
	return (has_tracepoint(stream, RAW_ENTRY_EVENT, "") ||
		has_tracepoint(stream, NAMED_ENTRY_PREFIX, name)) &&
	       (has_tracepoint(stream, RAW_EXIT_EVENT, "") ||
		has_tracepoint(stream, NAMED_EXIT_PREFIX, name));
}

bool event_is_of_calls(const struct recorded_event *event)
{
	return event->name && !fnmatch("@(?(raw_)syscalls:|dummy|" EXEC_EVENT "|" NEW_TASK_EVENT
				       "|" SOCKET_EVENT ")*",
				       event->name, FNM_EXTMATCH);
}

static bool command_line_has(const struct recording_info *info, const char *glob)
{
	VEC_FOREACH(word, &info->command_line) {
		if (text_equal(*word, "--"))
			break;
		if (!fnmatch(glob, *word, FNM_EXTMATCH))
			return true;
	}
	return false;
}

bool recording_covers_every_cpu(const struct recording_info *info)
{
	return !command_line_has(info, "@(-?(a)C*([-0-9,])|--cpu?(=*))");
}

bool recording_follows_descriptors(const struct stream *stream)
{
	static const char *const needed[] = {"openat", "close", "dup3", "fcntl", "socket", "clone"};

	for (size_t i = 0; i < ARRAY_SIZE(needed); i++)
		if (!has_whole_calls(stream, needed[i]))
			return false;
	return recording_covers_every_cpu(stream->info) &&
	       !command_line_has(stream->info, "@(-t*([0-9,])|--@(tid|filter|no-inherit|per-thread|"
					       "overwrite|control)?(=*))");
}

static void describe_call(const struct stream *stream, struct trace_source *source)
{
	const struct tracepoint_format *format = source->format;
	const char *name = format->name, *suffix = "";

	if (text_starts_with(name, NAMED_ENTRY_PREFIX)) {
		suffix = name + strlen(NAMED_ENTRY_PREFIX);
		source->role = SOURCE_NAMED_ENTRY;
		for (int i = 0; i < SYSCALL_ARGUMENTS; i++) {
			source->arguments[i] = argument_field(format, i);
			source->texts[i] = argument_text_field(format, i);
		}
	} else if (text_equal(name, RAW_ENTRY_EVENT)) {
		source->role = SOURCE_RAW_ENTRY;
		source->arguments[0] = tracepoint_field(format, "args");
	} else if (text_equal(name, RAW_EXIT_EVENT) || text_starts_with(name, NAMED_EXIT_PREFIX)) {
		suffix = text_equal(name, RAW_EXIT_EVENT) ? "" : name + strlen(NAMED_EXIT_PREFIX);
		source->role = SOURCE_EXIT;
		source->arguments[0] = tracepoint_field(format, "ret");
	} else {
		return;
	}
	source->number = format->fields.count ? format->fields.items : NULL;
	source->call_name = *suffix ? syscall_name_of_tracepoint(suffix) : NULL;
	source->has_exits = has_tracepoint(stream, RAW_EXIT_EVENT, "") ||
			    has_tracepoint(stream, NAMED_EXIT_PREFIX, suffix);
	source->has_raw_entries = has_tracepoint(stream, RAW_ENTRY_EVENT, "");
	if (!source->number || (!source->arguments[0] && source->role != SOURCE_NAMED_ENTRY))
		source->role = SOURCE_TRACEPOINT;
}

struct tacho_error *trace_source_of(struct stream *stream, const struct recorded_event *event,
				    struct trace_source *source)
{
	const struct event_attr *attr = &event->attr;
	struct tracepoint_format *format;

	TRY(stream_tracepoint(stream, event, &format));
	*source = (struct trace_source){.role = SOURCE_IGNORED, .format = format};
	if (attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_PAGE_FAULTS_MIN)
		source->role = SOURCE_MINOR_FAULT;
	else if (attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_PAGE_FAULTS_MAJ)
		source->role = SOURCE_MAJOR_FAULT;
	if (!format)
		return NULL;
	source->role = text_equal(format->name, EXEC_EVENT)       ? SOURCE_EXEC
		       : text_equal(format->name, NEW_TASK_EVENT) ? SOURCE_NEW_TASK
		       : text_equal(format->name, SOCKET_EVENT)   ? SOURCE_SOCKET
								  : SOURCE_TRACEPOINT;
	describe_call(stream, source);
	return NULL;
}

uint64_t source_number(const struct trace_source *source, const struct sample *sample,
		       const char *field)
{
	const struct tracepoint_field *found = tracepoint_field(source->format, field);
	uint64_t value = 0;

	return found && tracepoint_number(found, sample, 0, &value) ? value : 0;
}

const char *source_bytes(const struct trace_source *source, const struct sample *sample,
			 const char *field, size_t *size)
{
	const struct tracepoint_field *found = tracepoint_field(source->format, field);

	return found ? tracepoint_bytes(found, sample, size) : NULL;
}
