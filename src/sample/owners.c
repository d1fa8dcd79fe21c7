#include "sample/owners.h"

#include "sample/selection.h"

/* A process can change its user at any time, and no record says so. */
#define ANSWER_LIFE (50 * NS_PER_MS)

enum { ANCESTOR_LIMIT = 64 };

void owners_free(struct owners *owners)
{
	VEC_FREE(&owners->processes);
	map_free(&owners->process_by_pid);
}

static struct tacho_error *find_process(struct owners *owners, pid_t pid,
					struct owned_process **process)
{
	const uint32_t *found = map_find(&owners->process_by_pid, (uint64_t)pid);
	uint32_t index = found ? *found : (uint32_t)owners->processes.count;

	if (!found) {
		TRY(VEC_PUSH(&owners->processes, (struct owned_process){0}));
		TRY(map_put(&owners->process_by_pid, (uint64_t)pid, index));
	}
	*process = &owners->processes.items[index];
	return NULL;
}

/* One that has gone keeps its last answer, and gives false. */
static bool look_up(pid_t pid, uint64_t time, struct owned_process *process)
{
	bool runs = process_user(pid, &process->user);

	process->valid_until = time + ANSWER_LIFE;
	process->is_known |= runs;
	return runs;
}

/* One that ended before it was ever seen had its parent's user, unless that could change it. */
static struct tacho_error *judge_process(struct owners *owners, pid_t pid,
					 const struct record *record, bool *is_users)
{
	struct owned_process *process;
	bool ran_unseen = false, may_change_user = true;

	*is_users = false;
	for (int i = 0; pid > 0 && i < ANCESTOR_LIMIT; i++, pid = process->parent) {
		TRY(find_process(owners, pid, &process));
		if (record->time >= process->valid_until)
			look_up(pid, record->time, process);
		ran_unseen |= process->ran_unseen;
		if (!process->is_known)
			continue;
		*is_users = process->user == owners->user;
		may_change_user = !process->user;
		break;
	}
	owners->unsure_samples += ran_unseen && may_change_user && !*is_users &&
				  record->header->type == PERF_RECORD_SAMPLE;
	return NULL;
}

struct tacho_error *owners_judge(struct owners *owners, const struct record *record, bool *wanted)
{
	uint32_t type = record->header->type;
	struct owned_process *process;
	struct task_record task;
	struct comm_record comm;
	struct sample sample;

	if (type == PERF_RECORD_FORK && record_decode_task(record, &task) && task.pid == task.tid) {
		TRY(find_process(owners, task.pid, &process));
		/* What was learnt before the fork is of the pid's last owner. */
		process->is_known &= process->valid_until >= record->time + ANSWER_LIFE;
		process->ran_unseen &= process->valid_until >= record->time + ANSWER_LIFE;
		process->parent = task.parent_pid;
		process->valid_until = 0;
	} else if (type == PERF_RECORD_COMM && record_decode_comm(record, &comm)) {
		TRY(find_process(owners, comm.pid, &process));
		process->ran_unseen = !look_up(comm.pid, record->time, process) && comm.exec;
	} else if ((type == PERF_RECORD_SAMPLE || type == PERF_RECORD_SWITCH_CPU_WIDE) &&
		   record_decode_sample(record, &sample)) {
		TRY(judge_process(owners, sample.pid, record, wanted));
		*wanted &= sample.pid != owners->own_pid;
	}
	return NULL;
}
