#include "analysis/syscall/summary.h"

#include <math.h>

static const char *file_of(const struct trace_entry *call)
{
	const struct syscall_signature *signature = call->signature;
	const struct entry_text *path = call_path(call);
	bool goes_by_path = signature->first_path >= 0 &&
			    (path ? path->size : call->arguments[signature->first_path]);
	const char *name = open_file_name(
		goes_by_path || !signature->file_count ? call->target : call->files[0], call->end);

	if (name)
		return name;
	if (path && *path->bytes == '/' && !path->is_cut)
		return path->bytes;
	return signature->first_path >= 0 ||
			       (signature->file_count &&
				!(signature->returns_address && (int)call->arguments[4] < 0))
		       ? "[unknown]"
		       : "[no file]";
}

static struct tacho_error *find_group(struct syscall_summary *summary,
				      const struct trace_entry *entry, uint32_t *index)
{
	const char *name = entry->comm;
	uint32_t key = summary->mode == SUMMARY_BY_THREAD ? (uint32_t)entry->tid : 0;

	if (summary->mode == SUMMARY_BY_FILE) {
		TRY(intern_string(&summary->file_names, file_of(entry), &key));
		name = interned_bytes(&summary->file_names, key);
	}
	const uint32_t *found = summary->groups.count && key == summary->latest_key
					? &summary->latest_group
					: map_find(&summary->group_by_key, key);
	*index = found ? *found : (uint32_t)summary->groups.count;
	if (!found) {
		TRY(VEC_PUSH(&summary->groups,
			     (struct summary_group){.pid = entry->pid, .tid = entry->tid}));
		TRY(map_put(&summary->group_by_key, key, *index));
	}
	summary->groups.items[*index].name = name;
	summary->latest_key = key;
	summary->latest_group = *index;
	return NULL;
}

static struct tacho_error *count_errno(struct call_statistics *row, int number)
{
	row->errors++;
	VEC_FOREACH(known, &row->errnos) {
		if (known->number == number) {
			known->count++;
			return NULL;
		}
	}
	return VEC_PUSH(&row->errnos, (struct errno_count){.number = number, .count = 1});
}

static struct tacho_error *add_call(struct syscall_summary *summary, uint32_t group,
				    const struct trace_entry *call)
{
	uint64_t key = (uint64_t)group << 32 | call->signature->index,
		 duration = call->end - call->start;
	const uint32_t *found = map_find(&summary->row_by_key, key);
	uint32_t index = found ? *found : (uint32_t)summary->rows.count;

	if (!found) {
		TRY(VEC_PUSH(
			&summary->rows,
			(struct call_statistics){.group = group, .signature = call->signature}));
		TRY(map_put(&summary->row_by_key, key, index));
	}
	struct call_statistics *row = &summary->rows.items[index];
	row->calls++;
	if (call_errno(call))
		TRY(count_errno(row, call_errno(call)));
	if (call->state != CALL_WHOLE)
		return NULL;
	row->squares += (double)duration * (double)duration;
	return distribution_add(&row->durations, duration);
}

struct tacho_error *syscall_summary_add(struct syscall_summary *summary,
					const struct trace_entry *entry)
{
	bool is_call = entry->kind == ENTRY_CALL;
	uint64_t events = is_call && entry->state == CALL_WHOLE ? 2 : 1;
	uint32_t index;

	if (entry->state == CALL_WAITING || (summary->mode == SUMMARY_BY_FILE && !is_call))
		return NULL;
	TRY(find_group(summary, entry, &index));
	struct summary_group *group = &summary->groups.items[index];
	summary->events += events;
	group->events += events;
	group->major_faults += entry->kind == ENTRY_MAJOR_FAULT;
	group->minor_faults += entry->kind == ENTRY_MINOR_FAULT;
	return is_call && call_has_result(entry) ? add_call(summary, index, entry) : NULL;
}

static int compare_rows(const void *first, const void *second)
{
	const struct call_statistics *a = first, *b = second;

	return COMPARE(b->durations.sum, a->durations.sum) ?: COMPARE(a->group, b->group) ?: strcmp(a->signature->name, b->signature->name);
}

void syscall_summary_sort(struct syscall_summary *summary)
{
	VEC_SORT(&summary->rows, compare_rows);
}

double call_statistics_spread(const struct call_statistics *row)
{
	double count = (double)row->durations.count, sum = (double)row->durations.sum;

	if (count < 2 || !row->durations.sum)
		return 0;
	double variance = MAX(row->squares - sum * sum / count, 0) / (count - 1);
	return 100 * sqrt(variance / count) / (sum / count);
}

void syscall_summary_free(struct syscall_summary *summary)
{
	VEC_FOREACH(row, &summary->rows) {
		distribution_free(&row->durations);
		VEC_FREE(&row->errnos);
	}
	VEC_FREE(&summary->rows);
	VEC_FREE(&summary->groups);
	map_free(&summary->group_by_key);
	map_free(&summary->row_by_key);
	interner_free(&summary->file_names);
}
