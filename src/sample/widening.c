/* Moves a sampler from its tasks to whole CPUs, and keeps other programs' processes out. */
#include "base/clock.h"
#include "sample/sampler_state.h"

#include <errno.h>
#include <sys/ioctl.h>

bool sampler_has_spares(const struct sampler *sampler)
{
	size_t last = sampler->setup.events->events.count - 1;

	return purpose_is_bare(sampler->channels.items[last].plan.purpose);
}

bool sampler_may_widen(const struct sampler *sampler)
{
	return sampler_has_spares(sampler) && !sampler->widening.at && sampler->pages.side_band &&
	       !python_sampler_has_started(sampler->python);
}

struct tacho_error *sampler_set_period(struct sampler *sampler, enum event_purpose purpose,
				       uint64_t period)
{
	VEC_FOREACH(channel, &sampler->channels) {
		if (channel->plan.purpose != purpose)
			continue;
		VEC_FOREACH(fd, sampler->widening.at ? &channel->fds : &channel->spare_fds)
			if (ioctl(*fd, PERF_EVENT_IOC_PERIOD, &period) < 0)
				return error_from_errno(errno, "cannot change the period of %s",
							channel->event->name);
	}
	return NULL;
}

struct tacho_error *sampler_widen(struct sampler *sampler, uint64_t *time)
{
	struct widening *widening = &sampler->widening;

	VEC_FOREACH(thread, &sampler->setup.target->threads)
		TRY(map_put(&widening->family, (uint32_t)thread->pid, 0));
	TRY(order_create(sampler->info, &widening->side_band));
	VEC_FOREACH(channel, &sampler->channels)
		VEC_FOREACH(fd, &channel->spare_fds)
			if (!channel->is_stopped && ioctl(*fd, PERF_EVENT_IOC_ENABLE, 0) < 0)
				return error_from_errno(errno, "cannot start the event %s",
							channel->event->name);
	*time = widening->at = clock_read(sampler->info->clockid);
	VEC_FOREACH(channel, &sampler->channels) {
		channel_keep_losses(sampler, channel);
		VEC_FOREACH(fd, &channel->fds)
			close(*fd);
		VEC_FREE(&channel->fds);
		channel->fds = channel->spare_fds;
		channel->spare_fds = (int_vec){0};
	}
	widening->closed_at = clock_read(sampler->info->clockid);
	return NULL;
}

static bool is_in_family(const struct sampler *sampler, int32_t pid)
{
	/* The second also has those whose forks were lost. */
	return map_find(&sampler->widening.family, (uint32_t)pid) ||
	       map_find(&sampler->descendants, (uint32_t)pid);
}

struct tacho_error *widening_judge(struct sampler *sampler, const struct record *record,
				   bool *is_wanted)
{
	struct widening *widening = &sampler->widening;
	uint32_t type = record->header->type;
	struct task_record task;
	struct sample origin;

	*is_wanted = true;
	if (type == PERF_RECORD_LOST ||
	    (type == PERF_RECORD_SAMPLE && record->time > widening->closed_at) ||
	    (type != PERF_RECORD_FORK && !widening->at) || !record_decode_sample(record, &origin))
		return NULL;
	bool is_spare = map_find(&widening->spare_ids, origin.id);

	*is_wanted = is_spare == (widening->at && record->time >= widening->at);
	if (!*is_wanted || type == PERF_RECORD_SAMPLE || type == PERF_RECORD_KSYMBOL ||
	    sampler->setup.target->kind == TARGET_CPUS)
		return NULL;
	bool is_task = (type == PERF_RECORD_FORK || type == PERF_RECORD_EXIT) &&
		       record_decode_task(record, &task);

	*is_wanted =
		!is_spare ||
		is_in_family(sampler, is_task && type == PERF_RECORD_EXIT ? task.pid : origin.pid);
	if (!is_task || type != PERF_RECORD_FORK)
		return NULL;
	if (*is_wanted)
		return map_put(&widening->family, (uint32_t)task.pid, 0);
	map_remove(&widening->family, (uint32_t)task.pid);
	return NULL;
}

void widening_free(struct widening *widening)
{
	map_free(&widening->spare_ids);
	map_free(&widening->family);
	order_destroy(TAKE(widening->side_band));
}
