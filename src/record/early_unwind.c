#include "record/early_unwind.h"

#include "perfdata/write/encode.h"
#include "record/stack_copy.h"

static struct tacho_error *prepare(void *context, size_t readers)
{
	struct early_unwinding *early = context;
	const struct stream *stream = early->stream;

	return stream->table
		       ? unwind_crew_grow(&early->crew, stream->table, stream->info->arch, readers)
		       : NULL;
}

static const struct thread *settled_thread(const struct early_unwinding *early,
					   const struct sample *sample)
{
	if (!early->stream->table || map_find(&early->changing[0], (uint32_t)sample->pid) ||
	    map_find(&early->changing[1], (uint32_t)sample->pid))
		return NULL;
	return process_table_known_thread(early->stream->table, sample->pid, sample->tid);
}

static struct tacho_error *digest(void *context, size_t reader, const struct record *record,
				  struct out *out)
{
	const struct early_unwinding *early = context;
	size_t start = out->length;
	struct sample sample;
	bool has_copy = sampler_event_unwinds(early->sampler, record->event->index) &&
			record_decode_sample(record, &sample);
	const struct thread *thread = has_copy ? settled_thread(early, &sample) : NULL;

	if (thread) {
		struct crew_member *member = early->crew.members.items[reader];

		TRY(unwind_sample(member->unwinder, thread, &sample, &member->stack));
		encode_unwound(out, record, &sample, &member->stack);
	} else if (!has_copy || !encode_without_room(out, record, &sample)) {
		out_bytes(out, record->header, record->header->size);
	}
	encode_end(out, start);
	return NULL;
}

struct sample_digester early_unwinding_digester(struct early_unwinding *early)
{
	return (struct sample_digester){.prepare = prepare, .digest = digest, .context = early};
}

struct tacho_error *early_unwinding_note(struct early_unwinding *early, const struct record *record)
{
	int32_t pid = process_changed_by(record);

	return pid < 0 ? NULL : map_put(&early->changing[0], (uint32_t)pid, 0);
}

void early_unwinding_end_round(struct early_unwinding *early)
{
	map_free(&early->changing[1]);
	early->changing[1] = early->changing[0];
	early->changing[0] = (struct map){0};
}

void early_unwinding_free(struct early_unwinding *early)
{
	unwind_crew_free(&early->crew);
	map_free(&early->changing[0]);
	map_free(&early->changing[1]);
}
