
#include <inttypes.h>

#include "analysis/build_ids/build_ids.h"
#include "base/escape.h"
#include "base/file.h"
#include "base/text.h"
#include "cli/command.h"
#include "object/identity.h"
#include "store/store.h"

struct buildid_cache_arguments {
	string_vec added, removed, purged;
	const char *recording;
	bool list, purge_all;
	int verbose;
};

struct store_job {
	struct buildid_cache_arguments arguments;
	struct store store;
	store_entry_vec entries;
	struct arena arena;
};

static void job_free(struct store_job *job)
{
	VEC_FREE(&job->arguments.added);
	VEC_FREE(&job->arguments.removed);
	VEC_FREE(&job->arguments.purged);
	VEC_FREE(&job->entries);
	store_close(&job->store);
	arena_free(&job->arena);
}

#define AT(field) .offset = offsetof(struct buildid_cache_arguments, field)

static const struct option options[] = {
	{'l', "list", NULL, "list what is stored, as with no options at all", OPTION_FLAG,
	 AT(list)},
	{'a', "add", "FILE,...", "store these binaries or debug files", OPTION_LIST, AT(added),
	 .completion = COMPLETE_FILE},
	{'u', "update", "FILE,...", "the same: store them anew, as after they gain symbols",
	 OPTION_LIST, AT(added), .completion = COMPLETE_FILE},
	{'r', "remove", "FILE|ID,...", "remove what has the build ID of these files, or these IDs",
	 OPTION_LIST, AT(removed), .completion = COMPLETE_FILE},
	{'p', "purge", "FILE,...", "remove every version that was copied from these paths",
	 OPTION_LIST, AT(purged), .completion = COMPLETE_FILE},
	{'M', "missing", "FILE", "list the objects of this recording that are not stored",
	 OPTION_TEXT, AT(recording), .completion = COMPLETE_FILE},
	{'P', "purge-all", NULL, "remove everything", OPTION_FLAG, AT(purge_all)},
	{'v', "verbose", NULL, "list kinds and sizes too, and the total", OPTION_COUNT,
	 AT(verbose)},
	{'f', "force", NULL, "no effect: nothing asks", OPTION_NO_EFFECT},
	{0},
};

static struct tacho_error *add(struct store_job *job, const char *path)
{
	return store_add_program(&job->store, path);
}

static struct tacho_error *remove_matching(struct store_job *job, const char *word, bool by_path)
{
	AUTO_FREE char *origin = realpath(word, NULL);
	char text[BUILD_ID_TEXT_SIZE];
	struct build_id id = {0};
	bool found = false;

	if (origin && !by_path)
		TRY(build_id_of_file(word, &id));
	VEC_FOREACH(entry, &job->entries) {
		if (id.size ? build_id_equal(&id, &entry->id)
			    : text_equal(entry->origin, origin ? origin : word) ||
				      text_equal_nocase(build_id_format(&entry->id, text), word)) {
			TRY(store_remove(&job->store, entry));
			found = true;
		}
	}
	return found ? NULL
		     : error_hint(error_new("%s is not in the store", word),
				  "--list shows what is");
}

static struct tacho_error *remove_by_id(struct store_job *job, const char *word)
{
	return remove_matching(job, word, false);
}

static struct tacho_error *remove_by_path(struct store_job *job, const char *word)
{
	return remove_matching(job, word, true);
}

static struct tacho_error *for_each_word(struct store_job *job, const string_vec *lists,
					 struct tacho_error *(*act)(struct store_job *job,
								    const char *word))
{
	AUTO_VEC string_vec words = {0};

	VEC_FOREACH(list, lists)
		TRY(text_split(&job->arena, *list, ",", &words));
	VEC_FOREACH(word, &words)
		TRY(act(job, *word));
	return NULL;
}

static struct tacho_error *list(struct store_job *job, struct out *out)
{
	char text[BUILD_ID_TEXT_SIZE];
	uint64_t total = 0, limit;

	job->entries.count = 0;
	TRY(store_list(&job->store, &job->arena, &job->entries));
	VEC_FOREACH(entry, &job->entries) {
		out_printf(out, "%s ", build_id_format(&entry->id, text));
		if (job->arguments.verbose)
			out_printf(out, "%-9s %10" PRIu64 " ", store_kind_name(entry->kind),
				   entry->size);
		out_terminal_text(out, entry->origin, 0);
		out_char(out, '\n');
		total += entry->size;
	}
	TRY(store_size_limit(&limit));
	if (job->arguments.verbose)
		out_printf(out, "%" PRIu64 " MiB of at most %" PRIu64 " (buildid.max-size)\n",
			   total / MIB, limit / MIB);
	return NULL;
}

static struct tacho_error *list_missing(const struct store_job *job, const struct invocation *call)
{
	AUTO(stream_close_p) struct stream *stream = NULL;
	AUTO_VEC build_id_vec ids = {0};
	char path[PATH_MAX], text[BUILD_ID_TEXT_SIZE];

	TRY(stream_open(
		&(struct stream_options){.path = job->arguments.recording, .notes = call->notes},
		&stream));
	TRY(list_build_ids(stream, false, &ids));
	VEC_FOREACH(entry, &ids) {
		if (store_find(&job->store, &entry->id, STORE_ELF, path) ||
		    store_find(&job->store, &entry->id, STORE_KALLSYMS, path))
			continue;
		out_printf(call->out, "%s ", build_id_format(&entry->id, text));
		out_terminal_text(call->out, entry->path, 0);
		out_char(call->out, '\n');
	}
	return NULL;
}

static struct tacho_error *run(struct invocation *call)
{
	AUTO(job_free) struct store_job job = {0};
	const struct buildid_cache_arguments *arguments = &job.arguments;

	TRY(parse_options(call, &job.arguments));
	TRY(refuse_operands(call));
	TRY(store_open(&job.store));
	TRY(store_list(&job.store, &job.arena, &job.entries));
	TRY(for_each_word(&job, &arguments->removed, remove_by_id));
	TRY(for_each_word(&job, &arguments->purged, remove_by_path));
	for (size_t i = 0; arguments->purge_all && i < job.entries.count; i++)
		TRY(store_remove(&job.store, &job.entries.items[i]));
	TRY(for_each_word(&job, &arguments->added, add));
	if (arguments->recording)
		return list_missing(&job, call);
	bool changes = arguments->added.count || arguments->removed.count ||
		       arguments->purged.count || arguments->purge_all;
	return arguments->list || !changes ? list(&job, call->out) : NULL;
}

const struct command cmd_buildid_cache = {
	.name = "buildid-cache",
	.summary = "manage the stored copies of recorded objects",
	.usage = "[OPTIONS]",
	.description = "List, add and remove the copies of binaries that 'record' keeps by build "
		       "ID, so that names outlive the files. The setting buildid.max-size limits "
		       "the store, and what was used longest ago goes first.",
	.groups = (const struct option_group[]){{options, 0}, {0}},
	.run = run,
};
