#include "unwind/unwind_crew.h"

struct tacho_error *unwind_crew_grow(struct unwind_crew *crew, struct process_table *table,
				     const char *arch, size_t count)
{
	struct unwinder_options options = {
		.arch = arch, .join_cut_stacks = true, .lock = &crew->lock};

	if (!crew->members.count)
		crew->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
	while (crew->members.count < count) {
		AUTO_FREE struct crew_member *member = calloc(1, sizeof(*member));
		AUTO(unwinder_destroy_p) struct unwinder *unwinder = NULL;

		TRY_ALLOC(member);
		TRY(unwinder_create(table, &options, &unwinder));
		TRY(VEC_RESERVE(&crew->members, 1));
		member->unwinder = TAKE(unwinder);
		crew->members.items[crew->members.count++] = TAKE(member);
	}
	return NULL;
}

void unwind_crew_free(struct unwind_crew *crew)
{
	VEC_FOREACH(member, &crew->members) {
		unwinder_destroy((*member)->unwinder);
		free(*member);
	}
	VEC_FREE(&crew->members);
}
