#include "analysis/syscall/selection.h"

#include "analysis/syscall/effects.h"
#include "base/nearest.h"
#include "base/text.h"

#include <fnmatch.h>

static bool takes_path(const struct syscall_signature *signature)
{
	return signature->first_path >= 0;
}

static bool has_descriptor(const struct syscall_signature *signature)
{
	return signature->file_count ||
	       (signature->effect && signature->effect->kind <= EFFECT_MAKE);
}

#define NETWORK                                                                                   \
	"@(socket*|bind|listen|accept*|connect|getsockname|getpeername|send*|recv*|shutdown|[gs]" \
	"etsockopt)"

/* strace's. */
static const struct syscall_class {
	const char *name, *calls;
	bool (*also)(const struct syscall_signature *signature);
} classes[] = {
	{.name = "%file", .calls = "getcwd", .also = takes_path},
	{.name = "%desc",
	 .calls = "@(?(p)poll|select|pselect6|pipe?(2)|bpf|io_uring_setup|fanotify_init)",
	 .also = has_descriptor},
	{.name = "%network", .calls = NETWORK},
	{.name = "%net", .calls = NETWORK},
	{.name = "%process",
	 .calls = "@(clone*|?(v)fork|execve*|exit*|wait4|waitid|*kill|rt_*queueinfo|pidfd_send_"
		  "signal)"},
	{.name = "%signal", .calls = "@(rt_*|*kill|pause|sigaltstack|signalfd*|pidfd_send_signal)"},
	{.name = "%ipc", .calls = "@(msg*|sem*|shm*)"},
	{.name = "%memory",
	 .calls = "@(brk|m?(un|re)map|*mprotect|madvise|m?(un)lock*|msync|mseal|mincore|mbind|*"
		  "mempolicy*|*_pages|shm[ad]t|io_setup|io_destroy)"},
	{.name = "%creds", .calls = "@([gs]et?(e|re|res|fs)[ug]id|[gs]etgroups|cap[gs]et|prctl)"},
	{.name = "%clock",
	 .calls = "@(clock_@([gs]ettime|getres|adjtime)|[gs]ettimeofday|time|adjtimex)"},
	{.name = "%stat", .calls = "stat"},
	{.name = "%lstat", .calls = "lstat"},
	{.name = "%fstat", .calls = "@(fstat|newfstatat|statx)"},
	{.name = "%%stat", .calls = "@(?([lf])stat|newfstatat|statx)"},
	{.name = "%%statfs", .calls = "@(?(f)statfs|ustat)"},
	{.name = "all", .calls = "*"},
};

/* As in strace, the % may be left out where no call has the name. */
static const struct syscall_class *class_named(const char *word)
{
	for (const struct syscall_class *class = classes; class < classes + ARRAY_SIZE(classes);
	     class ++)
		if (text_equal(word, class->name) ||
		    (*class->name == '%' && *word != '%' && text_equal(word, class->name + 1)))
			return class;
	return NULL;
}

static bool any_matches(const string_vec *words, const struct syscall_signature *signature)
{
	VEC_FOREACH(word, words) {
		const struct syscall_class *class =
			**word == '%' || text_equal(*word, "all") ? class_named(*word) : NULL;

		if (!fnmatch(class ? class->calls : *word, signature->name,
			     class ? FNM_EXTMATCH : 0) ||
		    (class && class->also && class->also(signature)))
			return true;
	}
	return false;
}

bool selection_has_call(const struct syscall_selection *selection,
			const struct syscall_signature *signature)
{
	return (!selection->wanted.count || any_matches(&selection->wanted, signature)) &&
	       !any_matches(&selection->unwanted, signature);
}

bool selection_has_event(const struct syscall_selection *selection, const char *name)
{
	VEC_FOREACH(word, &selection->events)
		if (!fnmatch(*word, name, 0))
			return true;
	return false;
}

static struct tacho_error *add_calls(string_vec *words, const char *word)
{
	const char *name = syscall_name_of_tracepoint(word);
	struct nearest nearest = {.wanted = word};

	for (const struct syscall_row *row = syscall_rows; row->name; row++)
		if (!fnmatch(name, row->name, 0))
			return VEC_PUSH(words, name);
	if (class_named(word))
		return VEC_PUSH(words, class_named(word)->name);
	for (const struct syscall_row *row = syscall_rows; row->name; row++)
		nearest_offer(&nearest, row->name);
	for (size_t i = 0; i < ARRAY_SIZE(classes); i++)
		nearest_offer(&nearest, classes[i].name);
	return nearest_hint(&nearest, error_new("'%s' names no system call", word),
			    "-e takes calls, globs, classes such as %file, and tracepoints such as "
			    "sched:sched_switch");
}

/* Ends the word in place. The commas between an event's slashes are its own. */
static char *next_word(char **rest)
{
	char *word = *rest, *end = word;

	for (bool in_terms = false; *end && (in_terms || *end != ','); end++)
		in_terms ^= *end == '/';
	*rest = *end ? end + 1 : NULL;
	*end = '\0';
	return text_trim(word);
}

struct tacho_error *selection_add(struct syscall_selection *selection, const char *list)
{
	char *rest = arena_string(&selection->arena,
				  text_starts_with(list, "trace=") ? strchr(list, '=') + 1 : list);
	string_vec *calls = &selection->wanted;

	TRY_ALLOC(rest);
	while (rest) {
		const char *word = next_word(&rest);

		if (*word == '!') {
			calls = &selection->unwanted;
			word++;
		}
		if (!strpbrk(word, ":/"))
			TRY(add_calls(calls, word));
		else if (calls == &selection->unwanted)
			return error_hint(
				error_new("'!' leaves out only system calls, not %s", word),
				"name events before it, or in another -e");
		else
			TRY(VEC_PUSH(&selection->events, word));
	}
	return NULL;
}

void selection_free(struct syscall_selection *selection)
{
	VEC_FREE(&selection->wanted);
	VEC_FREE(&selection->unwanted);
	VEC_FREE(&selection->events);
	arena_free(&selection->arena);
}
