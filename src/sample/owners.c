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

/* One that has gone keeps its last answer. */
static void look_up(const struct owners *owners, pid_t pid, uint64_t time,
		    struct owned_process *process)
{
	uid_t user;

	process->valid_until = time + ANSWER_LIFE;
	if (!process_user(pid, &user))
		return;
	process->is_known = true;
	process->is_users = user == owners->user;
}

/* One that ended before it was ever seen had its parent's user. */
static struct tacho_error *is_users(struct owners *owners, pid_t pid, uint64_t time, bool *answer)
{
	struct owned_process *process;

	*answer = false;
	for (int i = 0; pid > 0 && i < ANCESTOR_LIMIT; i++, pid = process->parent) {
		TRY(find_process(owners, pid, &process));
		if (time >= process->valid_until)
			look_up(owners, pid, time, process);
		if (process->is_known) {
			*answer = process->is_users;
			break;
		}
	}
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
		process->parent = task.parent_pid;
		process->valid_until = 0;
	} else if (type == PERF_RECORD_COMM && record_decode_comm(record, &comm)) {
		TRY(find_process(owners, comm.pid, &process));
		look_up(owners, comm.pid, record->time, process);
	} else if ((type == PERF_RECORD_SAMPLE || type == PERF_RECORD_SWITCH_CPU_WIDE) &&
		   record_decode_sample(record, &sample)) {
		TRY(is_users(owners, sample.pid, record->time, wanted));
		*wanted &= sample.pid != owners->own_pid;
	}
	return NULL;
}
