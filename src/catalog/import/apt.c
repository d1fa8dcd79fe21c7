#include "catalog/import/apt.h"

#include "base/file.h"
#include "base/out.h"
#include "base/text.h"
#include "catalog/import/steps.h"
#include "catalog/import/tool.h"

#define SEARCH_STAGE "Looking for the newest kernel source"

static const struct distribution {
	const char *label, *keyring;
	const char *newer_suites[3];
} distributions[] = {
	{.label = "Debian",
	 .keyring = "/usr/share/keyrings/debian-archive-keyring.gpg",
	 .newer_suites = {"stable-backports", "unstable"}},
	{.label = "Ubuntu",
	 .keyring = "/usr/share/keyrings/ubuntu-archive-keyring.gpg",
	 .newer_suites = {"devel"}},
};

/* Read after the system's settings. Its hooks would change the system, so they are cleared. */
static const char settings[] = "#clear APT::Update;\n"
			       "#clear APT::Default-Release;\n"
			       "APT::Get::AllowUnauthenticated false;\n"
			       "Acquire::AllowInsecureRepositories false;\n"
			       "Acquire::AllowWeakRepositories false;\n"
			       "Acquire::Languages none;\n"
			       "Acquire::Retries 1;\n"
			       "Debug::NoLocking true;\n"
			       "Dir::State::status /dev/null;\n";

/* How much of the system's own state a call of apt sees. */
enum apt_scope { SYSTEM_SOURCES_AND_LISTS, SYSTEM_SOURCES, OWN_SOURCES };

static struct tacho_error *add_path(struct import *import, string_vec *words, const char *option,
				    const char *name)
{
	const char *word = arena_format(&import->arena, "%s=%s/%s", option, import->work, name);

	TRY_ALLOC(word);
	return VEC_PUSH(words, word);
}

static struct tacho_error *run_apt(struct import *import, enum apt_scope scope,
				   struct tool_call call, struct tool_result *result)
{
	AUTO_VEC string_vec words = {0};

	TRY(VEC_PUSH(&words, call.words[0]));
	TRY(add_path(import, &words, "--config-file", "apt.conf"));
	TRY(add_path(import, &words, "--option=Dir::Cache", "cache"));
	/* Kept apart, since the system may trust lists that have no signature. */
	if (scope != SYSTEM_SOURCES_AND_LISTS)
		TRY(add_path(import, &words, "--option=Dir::State::lists",
			     scope == OWN_SOURCES ? "lists" : "system-lists"));
	if (scope == OWN_SOURCES) {
		TRY(add_path(import, &words, "--option=Dir::Etc::sourcelist", "sources.list"));
		TRY(VEC_PUSH(&words, "--option=Dir::Etc::sourceparts=/dev/null"));
	}
	for (const char *const *word = call.words + 1; *word; word++)
		TRY(VEC_PUSH(&words, *word));
	TRY(VEC_PUSH(&words, NULL));
	call.words = words.items;
	return tool_run(import, &call, result);
}

static struct tacho_error *ask_apt(struct import *import, enum apt_scope scope,
				   const char *const *words, struct tool_result *result)
{
	return run_apt(import, scope,
		       (struct tool_call){
			       .words = words, .stage = SEARCH_STAGE, .fraction = FRACTION_UNKNOWN},
		       result);
}

/* One suite that is out of reach fails the update, while the others may do. */
static struct tacho_error *fetch_lists(struct import *import, enum apt_scope scope,
				       struct tool_result *result)
{
	struct tacho_error *error =
		ask_apt(import, scope, (const char *[]){"apt-get", "update", NULL}, result);

	if (!error || import_must_end(error) || !result->complaint)
		return error;
	tacho_error_free(error);
	return NULL;
}

static void write_sources(struct out *sources, const struct distribution *distribution,
			  const char *release, const char *archive)
{
	const char *const *newer = distribution->newer_suites;

	for (const char *suite = release; suite; suite = *newer++)
		out_printf(sources, "deb [signed-by=%s target=Packages] %s %s main\n",
			   distribution->keyring, archive, suite);
}

/* Leaves `sources` empty if no list is from a distribution's main archive. */
static struct tacho_error *choose_sources(struct import *import, enum apt_scope scope,
					  struct out *sources)
{
	AUTO(tool_result_free) struct tool_result targets = {0};
	AUTO_VEC string_vec columns = {0};

	TRY(ask_apt(import, scope,
		    (const char *[]){"apt-get", "indextargets", "--format",
				     "$(LABEL)|$(RELEASE)|$(REPO_URI)", NULL},
		    &targets));
	for (char *cursor = targets.output, *line;
	     !sources->length && (line = text_next_line(&cursor));) {
		columns.count = 0;
		TRY(text_split(&import->arena, line, "|", &columns));
		if (columns.count != 3 || strchr(columns.items[1], '-'))
			continue;
		for (size_t i = 0; i < ARRAY_SIZE(distributions); i++)
			if (text_equal(columns.items[0], distributions[i].label))
				write_sources(sources, &distributions[i], columns.items[1],
					      columns.items[2]);
	}
	return out_flush(sources);
}

static struct tacho_error *nothing_found(const char *what, const struct tool_result *update)
{
	if (update->complaint && *update->complaint)
		return error_new("apt-get update: %s", update->complaint);
	return error_new("apt knows no %s", what);
}

static struct tacho_error *prepare(struct import *import)
{
	static const char *const folders[] = {"cache/archives", "system-lists", "lists"};
	AUTO(tool_result_free) struct tool_result update = {0};
	AUTO_OUT struct out sources = OUT_MEMORY;

	TRY(import_write(import, import->work, "apt.conf", settings, strlen(settings)));
	for (size_t i = 0; i < ARRAY_SIZE(folders); i++) {
		AUTO_FREE char *folder = text_format("%s/%s/partial", import->work, folders[i]);

		TRY_ALLOC(folder);
		TRY(folder_make(folder, 0755));
	}
	TRY(choose_sources(import, SYSTEM_SOURCES_AND_LISTS, &sources));
	/* A container's image often comes without lists. */
	if (!sources.length) {
		TRY(fetch_lists(import, SYSTEM_SOURCES, &update));
		TRY(choose_sources(import, SYSTEM_SOURCES, &sources));
	}
	if (!sources.length)
		return nothing_found("archive of Debian or Ubuntu", &update);
	return import_write(import, import->work, "sources.list", sources.bytes, sources.length);
}

struct tacho_error *apt_find_kernel_source(struct import *import, struct source_package *package)
{
	AUTO(tool_result_free) struct tool_result update = {0};
	AUTO(tool_result_free) struct tool_result found = {0};
	const char *newest = "";

	TRY(prepare(import));
	TRY(fetch_lists(import, OWN_SOURCES, &update));
	TRY(ask_apt(import, OWN_SOURCES,
		    (const char *[]){"apt-cache", "pkgnames", "linux-source-", NULL}, &found));
	for (char *cursor = found.output, *line; (line = text_next_line(&cursor));) {
		const char *number = strrchr(line, '-');

		if (number && !number[1 + strspn(number + 1, "0123456789.")] &&
		    strverscmp(line, newest) > 0)
			newest = line;
	}
	if (!*newest)
		return nothing_found("linux-source package", &update);
	TRY_ALLOC(package->name = arena_string(&import->arena, newest));
	/* The newest version comes first. */
	TRY(ask_apt(import, OWN_SOURCES, (const char *[]){"apt-cache", "show", package->name, NULL},
		    &found));
	for (char *cursor = found.output, *line; (line = text_next_line(&cursor));) {
		if (text_starts_with(line, "Version: ")) {
			TRY_ALLOC(package->version =
					  arena_string(&import->arena, line + strlen("Version: ")));
			return NULL;
		}
	}
	return error_new("apt knows no version of %s", package->name);
}

struct tacho_error *apt_download(struct import *import, const struct source_package *package,
				 const char **path)
{
	struct arena *arena = &import->arena;
	const char *folder = arena_format(arena, "%s/download", import->work);
	const char *wanted = arena_format(arena, "%s=%s", package->name, package->version);
	const char *stage = arena_format(arena, "Downloading %s", package->name);
	AUTO_VEC string_vec names = {0};

	TRY_ALLOC(folder && wanted && stage);
	TRY(folder_make(folder, 0755));
	TRY(run_apt(import, OWN_SOURCES,
		    (struct tool_call){.words = (const char *[]){"apt-get", "download",
								 "--option=APT::Status-Fd=2",
								 wanted, NULL},
				       .folder = folder,
				       .stage = stage,
				       .percent_after = "dlstatus:1:"},
		    NULL));
	TRY(folder_list(AT_FDCWD, folder, arena, &names));
	if (!names.count)
		return error_new("apt-get did not download %s", wanted);
	TRY_ALLOC(*path = arena_format(arena, "%s/%s", folder, names.items[0]));
	return NULL;
}
