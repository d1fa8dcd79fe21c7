#include "analysis/syscall/signature.h"

#include "analysis/syscall/effects.h"
#include "base/text.h"

#include <fnmatch.h>
#include <stdio.h>

#define UNKNOWN_ARGUMENTS "arg0:xlong arg1:xlong arg2:xlong arg3:xlong arg4:xlong arg5:xlong"

const struct syscall_row *syscall_row_of(const struct arch *arch, int64_t number)
{
	for (const struct syscall_row *row = syscall_rows; row->name && number >= 0; row++)
		if (syscall_row_number(row, arch) == number)
			return row;
	return NULL;
}

const char *syscall_name_of_tracepoint(const char *suffix)
{
	static const char *const renamed[][2] = {
		{"newstat", "stat"},           {"newlstat", "lstat"},
		{"newfstat", "fstat"},         {"newuname", "uname"},
		{"sendfile64", "sendfile"},    {"umount", "umount2"},
		{"fadvise64_64", "fadvise64"}, {"arm64_personality", "personality"},
	};

	for (size_t i = 0; i < ARRAY_SIZE(renamed); i++)
		if (text_equal(suffix, renamed[i][0]))
			return renamed[i][1];
	return suffix;
}

static void add_argument(struct syscall_signature *signature, const char *name, const char *word)
{
	static const char *const words[ARGUMENT_CONSTANTS] = {
		"int",  "uint",   "long", "ulong", "hex",  "xlong", "ptr",
		"mode", "signal", "fd",   "dir",   "path", "text",  "data"};
	struct syscall_argument argument = {.name = name};

	while (argument.kind < ARGUMENT_CONSTANTS && !text_equal(word, words[argument.kind]))
		argument.kind++;
	if (argument.kind == ARGUMENT_CONSTANTS &&
	    !(argument.constants = constant_set_named(word, signature->arch)))
		argument.kind = ARGUMENT_HEX;
	if (argument_has_text(&argument) && signature->text_count == SYSCALL_TEXTS)
		argument.kind = ARGUMENT_POINTER;
	if (argument_has_text(&argument))
		argument.slot = signature->text_count++;
	if (argument_has_file(&argument))
		argument.slot = signature->file_count++;
	if (argument.kind == ARGUMENT_PATH && signature->first_path < 0)
		signature->first_path = signature->argument_count;
	signature->arguments[signature->argument_count++] = argument;
}

static struct syscall_signature *start_signature(const char *name, const struct arch *arch,
						 struct arena *arena)
{
	return arena_copy(
		arena,
		&(struct syscall_signature){
			.name = name,
			.arch = arch,
			.first_path = -1,
			.returns_address = !fnmatch("@(mmap|mremap|brk|shmat|map_shadow_stack)",
						    name, FNM_EXTMATCH),
			.never_returns =
				!fnmatch("@(exit|exit_group|rt_sigreturn)", name, FNM_EXTMATCH)},
		sizeof(struct syscall_signature));
}

struct tacho_error *signature_parse(const char *name, const char *arguments,
				    const struct arch *arch, struct arena *arena,
				    struct syscall_signature **signature)
{
	struct syscall_signature *made = start_signature(name, arch, arena);
	char *rest = arena_string(arena, arguments ?: UNKNOWN_ARGUMENTS);

	TRY_ALLOC(made && rest);
	made->is_known = arguments;
	made->effect = syscall_effect_of(name);
	while (rest && *rest) {
		char *kind = strsep(&rest, " ");
		const char *label = strsep(&kind, ":");

		add_argument(made, label, kind);
	}
	*signature = made;
	return NULL;
}

const struct tracepoint_field *argument_field(const struct tracepoint_format *format, int index)
{
	/* The call's number comes first, and the common fields last. */
	const struct tracepoint_field *field =
		(size_t)index + 1 < format->fields.count ? &format->fields.items[index + 1] : NULL;

	for (const struct tracepoint_field *each = format->fields.items; field && each <= field;
	     each++)
		if (each->is_dynamic || text_starts_with(each->name, "common_"))
			return NULL;
	return field;
}

const struct tracepoint_field *argument_text_field(const struct tracepoint_format *format,
						   int index)
{
	const struct tracepoint_field *field = argument_field(format, index);
	char name[64];

	if (!field)
		return NULL;
	snprintf(name, sizeof(name), "__%s_val", field->name);
	return tracepoint_field(format, name);
}

struct tacho_error *signature_of_format(const char *name, const struct tracepoint_format *format,
					const struct arch *arch, struct arena *arena,
					struct syscall_signature **signature)
{
	struct syscall_signature *made = start_signature(name, arch, arena);

	TRY_ALLOC(made);
	made->is_known = true;
	for (int i = 0; i < SYSCALL_ARGUMENTS && argument_field(format, i); i++) {
		const struct tracepoint_field *field = argument_field(format, i);

		add_argument(made, field->name,
			     argument_text_field(format, i) ? "text"
			     : field->is_pointer            ? "ptr"
							    : "xlong");
	}
	*signature = made;
	return NULL;
}
