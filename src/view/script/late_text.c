#include "view/script/late_text.h"

static inline void copy_text(const struct draft *draft, size_t from, size_t to, struct out *out)
{
	if (to > from)
		out_bytes(out, draft->text.bytes + from, to - from);
}

static struct tacho_error *fill_gaps(void *context)
{
	struct late_text *late = context;
	const struct draft *draft = &late->closed;
	size_t done = 0;

	VEC_FOREACH(gap, &draft->gaps) {
		copy_text(draft, done, gap->at, &late->filled);
		gap->fill(gap, &late->filled);
		done = gap->at;
	}
	copy_text(draft, done, draft->text.length, &late->filled);
	return out_flush(&late->filled);
}

struct tacho_error *late_text_hand_over(struct late_text *late)
{
	TRY(worker_wait(&late->worker));
	TRY(out_flush(&late->open.text));
	struct draft used = late->closed;
	struct out written = late->ready;

	late->ready = late->filled;
	late->filled = written;
	late->closed = late->open;
	late->open = used;
	late->open.text.length = late->open.gaps.count = late->filled.length = 0;
	worker_begin(&late->worker, fill_gaps, late);
	if (late->ready.length)
		out_bytes(late->destination, late->ready.bytes, late->ready.length);
	return NULL;
}

struct tacho_error *late_text_flush(struct late_text *late)
{
	TRY(late_text_hand_over(late));
	TRY(worker_wait(&late->worker));
	if (late->filled.length)
		out_bytes(late->destination, late->filled.bytes, late->filled.length);
	late->filled.length = 0;
	return out_flush(late->destination);
}

void late_text_free(struct late_text *late)
{
	worker_free(&late->worker);
	out_free(&late->open.text);
	VEC_FREE(&late->open.gaps);
	out_free(&late->closed.text);
	VEC_FREE(&late->closed.gaps);
	out_free(&late->ready);
	out_free(&late->filled);
}
