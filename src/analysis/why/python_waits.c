#include "analysis/why/python_waits.h"

#include "analysis/why/own_code.h"
#include "base/text.h"
#include "runtime/python/plumbing.h"

/* The program's own functions are those of the highest rank in their stack. */
enum python_rank { RANK_NATIVE, RANK_STANDARD, RANK_INSTALLED, RANK_OWN };

static enum python_rank rank_of(const struct function *function)
{
	if (!function->is_interpreted)
		return RANK_NATIVE;
	const char *path = function->image->long_name;

	if (strstr(path, "/site-packages/") || strstr(path, "/dist-packages/"))
		return RANK_INSTALLED;
	return strstr(path, "/lib/python3") || strstr(path, "/lib64/python3") ||
			       text_starts_with(path, "<frozen ")
		       ? RANK_STANDARD
		       : RANK_OWN;
}

/* Every lock of Python's is one kind of object, so only its user tells what it stands for. */
static void judge_futex(const struct function *innermost, struct stack_meaning *meaning)
{
	bool is_threading = innermost->name && rank_of(innermost) == RANK_STANDARD &&
			    text_equal(innermost->image->short_name, "threading.py");

	if (is_threading &&
	    (strstr(innermost->name, "join ") || strstr(innermost->name, "tstate_lock ") ||
	     text_starts_with(innermost->name, "_shutdown "))) {
		meaning->kind = WAIT_CHILD;
		meaning->is_on_futex = false;
	}
	meaning->is_for_lock = meaning->is_on_futex && !is_threading;
}

/* Without its place, or a symbol's version. */
static struct tacho_error *keep_callee(struct interner *texts, const struct function *function,
				       const char **kept)
{
	const char *name = function->name;

	if (!function->is_interpreted)
		return keep_call(texts, name, kept);
	AUTO_FREE char *plain = strndup(name, strcspn(name, " "));

	TRY_ALLOC(plain);
	return keep_text(texts, plain, kept);
}

struct tacho_error *read_python_part(struct stack_meanings *meanings, const uint32_t *stack,
				     size_t depth, struct stack_meaning *meaning, bool *is_python)
{
	const struct frames *frames = &meanings->reader->stream->frames;
	const struct function *innermost = NULL, *callee = NULL;
	enum python_rank best = RANK_NATIVE;
	bool waits_for_gil = false;
	size_t callers = 0;

	for (size_t i = 0; i < depth; i++) {
		const struct function *function = frame_function(frames, stack[i]);

		best = MAX(best, rank_of(function));
		innermost = innermost || !function->is_interpreted ? innermost : function;
		waits_for_gil |= function->name && text_equal(function->name, PYTHON_GIL_WAIT);
	}
	*is_python = innermost || waits_for_gil;
	for (size_t i = 0; innermost && i < depth && callers < WHY_CALLERS; i++) {
		const struct function *function = frame_function(frames, stack[i]);

		if (rank_of(function) == best)
			TRY(keep_text(meanings->texts, function->name,
				      meaning->function ? &meaning->callers[callers++]
							: &meaning->function));
		else if (!meaning->function && function->name && !function_is_kernel(function) &&
			 !python_owns_frame(function))
			callee = function;
	}
	if (waits_for_gil) {
		meaning->kind = WAIT_GIL;
		meaning->is_on_futex = false;
		return NULL;
	}
	if (innermost && meaning->is_on_futex)
		judge_futex(innermost, meaning);
	return callee ? keep_callee(meanings->texts, callee, &meaning->call) : NULL;
}
