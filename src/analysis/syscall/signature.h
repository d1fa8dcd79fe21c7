/* What a system call takes and gives. */
#pragma once

#include "analysis/syscall/constants.h"
#include "arch/syscall_table.h"
#include "perfdata/decode/tracepoints.h"

enum { SYSCALL_ARGUMENTS = 6, SYSCALL_FILES = 2, SYSCALL_TEXTS = 3 };

/* In a row of the table each is a word, as the comments have it; other words are constant sets. */
enum argument_kind {
	ARGUMENT_INT,      /* int */
	ARGUMENT_UINT,     /* uint */
	ARGUMENT_LONG,     /* long */
	ARGUMENT_ULONG,    /* ulong */
	ARGUMENT_HEX,      /* hex */
	ARGUMENT_LONG_HEX, /* xlong */
	ARGUMENT_POINTER,  /* ptr */
	ARGUMENT_MODE,     /* mode */
	ARGUMENT_SIGNAL,   /* signal */
	ARGUMENT_FD,       /* fd */
	ARGUMENT_FOLDER,   /* dir: a descriptor, or AT_FDCWD */
	ARGUMENT_PATH,     /* path */
	ARGUMENT_TEXT,     /* text */
	ARGUMENT_DATA,     /* data: as many bytes as the next argument says */
	ARGUMENT_CONSTANTS,
};

struct syscall_argument {
	const char *name;
	enum argument_kind kind;
	int slot; /* among the call's files or texts */
	const struct constant_set *constants;
};

struct syscall_signature {
	const char *name;
	const struct arch *arch;
	struct syscall_argument arguments[SYSCALL_ARGUMENTS];
	int argument_count, file_count, text_count;
	int first_path; /* an argument's index, or -1 */
	bool returns_address, never_returns;
	const struct syscall_effect *effect; /* on descriptors; may be NULL */
	bool is_known;                       /* false: its arguments are just the six registers */
	bool is_selected;
	uint32_t index; /* 0, 1, 2... in order of first sight */
};

static inline bool argument_has_file(const struct syscall_argument *argument)
{
	return argument->kind == ARGUMENT_FD || argument->kind == ARGUMENT_FOLDER;
}

static inline bool argument_has_text(const struct syscall_argument *argument)
{
	return argument->kind >= ARGUMENT_PATH && argument->kind <= ARGUMENT_DATA;
}

/* The row of a call's number, or NULL. */
const struct syscall_row *syscall_row_of(const struct arch *arch, int64_t number);
/* A call's name, from what follows "sys_enter_" in that of its tracepoint. */
const char *syscall_name_of_tracepoint(const char *suffix);

/* `arguments` is as in a row, and may be NULL. The name must last as long as the arena. */
MUST_CHECK struct tacho_error *signature_parse(const char *name, const char *arguments,
					       const struct arch *arch, struct arena *arena,
					       struct syscall_signature **signature);
/* The same for a call that the table lacks, from the format of its "sys_enter_" tracepoint. */
MUST_CHECK struct tacho_error *signature_of_format(const char *name,
						   const struct tracepoint_format *format,
						   const struct arch *arch, struct arena *arena,
						   struct syscall_signature **signature);

/* In such a format: the field of an argument, and that of the text it points to. NULL: none. */
const struct tracepoint_field *argument_field(const struct tracepoint_format *format, int index);
const struct tracepoint_field *argument_text_field(const struct tracepoint_format *format,
						   int index);
