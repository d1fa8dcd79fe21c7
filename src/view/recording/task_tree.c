#include "view/recording/task_tree.h"

#include "base/escape.h"

#include <inttypes.h>
#include <sys/mman.h>

enum { INDENT_LIMIT = 100, MAPPING_INDENT = 33 };

/* Links are indexes + 1, or 0. */
struct listed_task {
	int32_t pid, tid, parent_tid;
	const char *comm;
	uint32_t parent, first_child, last_child, next_sibling;
	uint32_t last_mapping; /* a child shares the list that its parent had */
};

struct listed_mapping {
	struct mmap_record mmap;
	uint32_t previous;
};

struct task_tree {
	struct stream *stream;
	bool with_mappings;
	VEC(struct listed_task) tasks; /* the first holds those whose parent is not known */
	VEC(struct listed_mapping) mappings;
	struct map task_by_tid;
	struct arena arena;
};

static void task_tree_free(struct task_tree *tree)
{
	VEC_FREE(&tree->tasks);
	VEC_FREE(&tree->mappings);
	map_free(&tree->task_by_tid);
	arena_free(&tree->arena);
}

static struct tacho_error *add_task(struct task_tree *tree, int32_t pid, int32_t tid,
				    int32_t parent_tid)
{
	const uint32_t *known = map_find(&tree->task_by_tid, (uint32_t)parent_tid);
	uint32_t above = known ? *known : 0, link = (uint32_t)tree->tasks.count + 1;
	struct thread *thread;

	TRY(process_table_thread(tree->stream->table, pid, tid, &thread));
	TRY(VEC_PUSH(&tree->tasks, (struct listed_task){.pid = pid,
							.tid = tid,
							.parent_tid = parent_tid,
							.comm = thread->comm,
							.parent = above + 1}));
	struct listed_task *parent = &tree->tasks.items[above];
	const uint32_t *leader = map_find(&tree->task_by_tid, (uint32_t)parent->pid);

	*(parent->last_child ? &tree->tasks.items[parent->last_child - 1].next_sibling
			     : &parent->first_child) = link;
	parent->last_child = link;
	if (pid == tid && above && leader)
		tree->tasks.items[link - 1].last_mapping = tree->tasks.items[*leader].last_mapping;
	return map_put(&tree->task_by_tid, (uint32_t)tid, link - 1);
}

static struct tacho_error *find_task(struct task_tree *tree, int32_t pid, int32_t tid,
				     struct listed_task **task)
{
	if (!map_find(&tree->task_by_tid, (uint32_t)tid))
		TRY(add_task(tree, pid, tid, -1));
	*task = &tree->tasks.items[*map_find(&tree->task_by_tid, (uint32_t)tid)];
	return NULL;
}

static struct tacho_error *take_event(void *context, const struct stream_event *event)
{
	struct task_tree *tree = context;
	uint32_t type =
		event->kind == STREAM_SAMPLE ? PERF_RECORD_SAMPLE : event->record->header->type;
	struct listed_mapping mapping;
	struct listed_task *task;
	struct task_record fork;
	struct comm_record comm;

	if (type == PERF_RECORD_SAMPLE && event->resolved->sample->tid >= 0)
		return find_task(tree, event->resolved->sample->pid, event->resolved->sample->tid,
				 &task);
	if (type == PERF_RECORD_FORK && record_decode_task(event->record, &fork))
		return add_task(tree, fork.pid, fork.tid, fork.parent_tid);
	if (type == PERF_RECORD_COMM && record_decode_comm(event->record, &comm)) {
		TRY(find_task(tree, comm.pid, comm.tid, &task));
		TRY_ALLOC(task->comm = arena_string(&tree->arena, comm.name));
		task->last_mapping = comm.exec ? 0 : task->last_mapping;
	}
	if (!tree->with_mappings || (type != PERF_RECORD_MMAP && type != PERF_RECORD_MMAP2) ||
	    !record_decode_mmap(event->record, &mapping.mmap) || mapping.mmap.pid < 0)
		return NULL;
	TRY(find_task(tree, mapping.mmap.pid, mapping.mmap.pid, &task));
	TRY_ALLOC(mapping.mmap.path = arena_string(&tree->arena, mapping.mmap.path));
	mapping.previous = task->last_mapping;
	task->last_mapping = (uint32_t)tree->mappings.count + 1;
	return VEC_PUSH(&tree->mappings, mapping);
}

static int compare_starts(const void *a, const void *b)
{
	return COMPARE(((const struct mmap_record *)a)->start,
		       ((const struct mmap_record *)b)->start);
}

static struct tacho_error *print_mappings(struct out *out, const struct task_tree *tree,
					  uint32_t link)
{
	AUTO_VEC VEC(struct mmap_record) sorted = {0};
	char id[BUILD_ID_TEXT_SIZE];

	for (; link; link = tree->mappings.items[link - 1].previous)
		TRY(VEC_PUSH(&sorted, tree->mappings.items[link - 1].mmap));
	VEC_SORT(&sorted, compare_starts);
	VEC_FOREACH(mmap, &sorted) {
		out_printf(out, "%*s%" PRIx64 "-%" PRIx64 " %c%c%c%c %08" PRIx64 " ",
			   MAPPING_INDENT, "", mmap->start, mmap->start + mmap->length,
			   mmap->protection & PROT_READ ? 'r' : '-',
			   mmap->protection & PROT_WRITE ? 'w' : '-',
			   mmap->protection & PROT_EXEC ? 'x' : '-',
			   mmap->flags & MAP_SHARED ? 's' : 'p', mmap->file_offset);
		if (mmap->build_id.size)
			out_printf(out, "%s ", build_id_format(&mmap->build_id, id));
		else
			out_printf(out, "%" PRIu64 " ", mmap->inode);
		out_terminal_text(out, mmap->path, 0);
		out_char(out, '\n');
	}
	return NULL;
}

struct tacho_error *print_task_tree(struct out *out, struct stream *stream, bool with_mappings)
{
	AUTO(task_tree_free)
	struct task_tree tree = {.stream = stream, .with_mappings = with_mappings};
	long depth = 1;

	TRY(VEC_PUSH(&tree.tasks, (struct listed_task){0}));
	TRY(stream_run(stream, &(struct analysis){.needs = {.kinds = STREAM_SAMPLE | STREAM_TASK |
								     STREAM_OTHER,
							    .detail = DETAIL_OBJECT,
							    .without_code = true},
						  .context = &tree,
						  .on_event = take_event}));
	out_text(out, "#      pid      tid     ppid  comm\n");
	/* With no recursion, since a chain of processes can be of any length. */
	for (uint32_t link = tree.tasks.items[0].first_child; link;) {
		const struct listed_task *task = &tree.tasks.items[link - 1];

		out_printf(out, "  %8d %8d %8d |%*s", task->pid, task->tid, task->parent_tid,
			   (int)MIN(depth, INDENT_LIMIT), "");
		out_terminal_text(out, task->comm, 0);
		out_char(out, '\n');
		TRY(print_mappings(out, &tree, task->last_mapping));
		link = task->first_child;
		for (depth++; !link && task->parent; task = &tree.tasks.items[task->parent - 1]) {
			link = task->next_sibling;
			depth--;
		}
	}
	stream_state_trust(stream, stream->options.notes);
	return NULL;
}
