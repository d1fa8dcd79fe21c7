#include "runtime/python/interpreter.h"

#include "base/file.h"
#include "base/text.h"
#include "object/elf_symbols.h"
#include "runtime/runtime.h"

#include <stdio.h>

enum { OLDEST = 9, FIRST_TO_PUBLISH = 13, NEWEST = 14 };
enum { CANDIDATE_LEVEL = 0xc }; /* layouts change until the first release candidate */

#define VERSIONS_HINT "tacho reads those of 64-bit CPython 3.9 to 3.14"

#define SINCE_3_9                                                                        \
	.thread_next = 8, .thread_interpreter = 16, .object_type = 8, .text_length = 16, \
	.text_state = 32, .bytes_size = 16, .bytes_data = 32
#define UNTIL_3_10                                                                         \
	.runtime_interpreters = 32, .interpreter_threads = 8, .thread_id = 176,            \
	.thread_frame = 24, .frame_previous = 24, .frame_code = 32, .code_name = 112,      \
	.code_file = 104, .code_lines = 120, .code_first_line = 40, .text_ascii_data = 48, \
	.text_wide_data = 72
#define IN_3_11_AND_3_12                                                                           \
	.runtime_interpreters = 40, .thread_frame = 56, .frame_instruction = 56, .code_name = 128, \
	.code_file = 112, .code_lines = 136

/*
 * From each version's headers. For 3.13 and later, a number is not an offset but the place in
 * _Py_DebugOffsets where the interpreter publishes it.
 */
static const struct python_layout layouts[NEWEST + 1] = {
	[9] = {SINCE_3_9, UNTIL_3_10, .frame_instruction = 104},
	[10] = {SINCE_3_9, UNTIL_3_10, .frame_instruction = 96},
	[11] = {SINCE_3_9, IN_3_11_AND_3_12, .interpreter_threads = 16, .thread_id = 152,
		.cframe_frame = 8, .frame_previous = 48, .frame_code = 32, .frame_mark = 68,
		.code_first_line = 72, .code_instructions = 184, .text_ascii_data = 48,
		.text_wide_data = 72},
	[12] = {SINCE_3_9, IN_3_11_AND_3_12, .interpreter_threads = 72, .thread_id = 136,
		.frame_previous = 8, .frame_mark = 70, .code_first_line = 68,
		.code_instructions = 192, .text_ascii_data = 40, .text_wide_data = 56},
	[13] = {.runtime_interpreters = 40,
		.interpreter_next = 64,
		.interpreter_threads = 72,
		.thread_next = 168,
		.thread_interpreter = 176,
		.thread_frame = 184,
		.thread_id = 192,
		.frame_previous = 232,
		.frame_code = 240,
		.frame_instruction = 248,
		.frame_mark = 264,
		.code_file = 280,
		.code_name = 296,
		.code_lines = 304,
		.code_first_line = 312,
		.code_instructions = 344,
		.object_type = 360,
		.bytes_size = 520,
		.bytes_data = 528,
		.text_state = 544,
		.text_length = 552,
		.text_ascii_data = 560},
	[14] = {.runtime_interpreters = 40,
		.interpreter_next = 64,
		.interpreter_threads = 72,
		.thread_next = 192,
		.thread_interpreter = 200,
		.thread_frame = 208,
		.thread_id = 216,
		.frame_previous = 256,
		.frame_code = 264,
		.frame_instruction = 272,
		.frame_mark = 288,
		.code_file = 320,
		.code_name = 336,
		.code_lines = 344,
		.code_first_line = 352,
		.code_instructions = 384,
		.object_type = 408,
		.bytes_size = 600,
		.bytes_data = 608,
		.text_state = 624,
		.text_length = 632,
		.text_ascii_data = 640},
};

static uint64_t address_of(const struct symbol_table *symbols, const char *name)
{
	const struct symbol_entry *symbol = symbol_table_named(symbols, name);

	return symbol ? symbol->start : 0;
}

/* 0 outside the file. */
static uint64_t word_in(const struct elf_file *file, uint64_t address)
{
	struct bytes bytes = elf_file_bytes_at(file, address);
	uint64_t word = 0;

	if (bytes.size >= sizeof(word))
		memcpy(&word, bytes.start, sizeof(word));
	return word;
}

/* As PY_VERSION_HEX. Before 3.11, only the functions that a version added tell it. */
static uint32_t version_of(const struct elf_file *file, const struct symbol_table *symbols)
{
	uint64_t version = address_of(symbols, "Py_Version");

	return version                                ? (uint32_t)word_in(file, version)
	       : address_of(symbols, "Py_NewRef")     ? 0x030a00f0
	       : address_of(symbols, "PyCMethod_New") ? 0x030900f0
						      : 0;
}

static bool read_published(const struct elf_file *file, uint64_t runtime, uint32_t version,
			   struct python_layout *layout)
{
	enum { VERSION_PLACE = 8, FREE_THREADED_PLACE = 16, WIDE_TEXT_EXTRA = 16 };
	struct bytes start = elf_file_bytes_at(file, runtime);
	uint16_t fields[sizeof(*layout) / sizeof(uint16_t)];

	if (start.size < 8 || memcmp(start.start, "xdebugpy", 8) != 0 ||
	    word_in(file, runtime + VERSION_PLACE) != version)
		return false;
	memcpy(fields, layout, sizeof(fields));
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		uint64_t offset = fields[i] ? word_in(file, runtime + fields[i]) : 0;

		if (offset > UINT16_MAX)
			return false;
		fields[i] = (uint16_t)offset;
	}
	memcpy(layout, fields, sizeof(fields));
	layout->text_wide_data = layout->text_ascii_data + WIDE_TEXT_EXTRA;
	if ((version >> 16 & 0xff) >= 14 && word_in(file, runtime + FREE_THREADED_PLACE))
		layout->text_kind_bit = 8;
	return true;
}

/* The types in the file give their objects' sizes, which any other layout would change. */
static bool fits_types(const struct elf_file *file, const struct symbol_table *symbols,
		       const struct python_layout *layout)
{
	enum { CODE_SIZE_UNTIL_3_10 = 176 };
	uint64_t basic_size = layout->bytes_size + 16U; /* after a type's own size and its name */
	uint64_t code_size = word_in(file, address_of(symbols, "PyCode_Type") + basic_size);

	return code_size ==
		       (layout->minor <= 10 ? CODE_SIZE_UNTIL_3_10 : layout->code_instructions) &&
	       word_in(file, address_of(symbols, "PyBytes_Type") + basic_size) ==
		       layout->bytes_data + 1U;
}

static bool set_sizes(struct python_layout *layout)
{
	int frame = MAX(MAX(layout->frame_previous, layout->frame_code), layout->frame_instruction);
	int code = MAX(MAX(layout->code_name, layout->code_file),
		       MAX(layout->code_lines, layout->code_first_line));

	frame = MAX(frame + 8, layout->frame_mark + 1);
	layout->frame_size = (uint16_t)frame;
	layout->code_size = (uint16_t)(code + 8);
	return MAX(frame, code + 8) < PYTHON_HEAD_LIMIT;
}

struct tacho_error *python_interpreter_read(const struct elf_file *file,
					    struct python_interpreter *interpreter)
{
	AUTO(symbol_table_free) struct symbol_table symbols = {0};

	*interpreter = (struct python_interpreter){0};
	TRY(elf_read_symbols(file, &symbols));
	if (!address_of(&symbols, "PyEval_EvalCode"))
		return NULL;
	uint32_t version = version_of(file, &symbols), minor = version >> 16 & 0xff;
	uint64_t runtime = address_of(&symbols, "_PyRuntime");

	if (!version || elf_file_word_size(file) != 8)
		return error_hint(error_new("%s is too old, or has 32 bits", file->path),
				  VERSIONS_HINT);
	if (version >> 24 != 3 || minor < OLDEST || minor > NEWEST ||
	    (version >> 4 & 0xf) < CANDIDATE_LEVEL)
		return error_hint(
			error_new("%s is %sversion %u.%u", file->path,
				  (version >> 4 & 0xf) < CANDIDATE_LEVEL ? "a preview of " : "",
				  version >> 24, minor),
			VERSIONS_HINT);
	struct python_layout layout = layouts[minor];
	bool is_known = minor < FIRST_TO_PUBLISH || read_published(file, runtime, version, &layout);

	layout.minor = (uint16_t)minor;
	layout.text_kind_bit = MAX(layout.text_kind_bit, 2);
	if (!runtime || !is_known || !fits_types(file, &symbols, &layout) || !set_sizes(&layout))
		return error_hint(error_new("%s does not lay its objects out as CPython 3.%u does",
					    file->path, minor),
				  "use a usual build of it");
	*interpreter = (struct python_interpreter){.runtime = runtime,
						   .code_type = address_of(&symbols, "PyCode_Type"),
						   .layout = layout};
	return NULL;
}

static bool starts_as_python_script(int fd)
{
	char start[128] = {0};

	return read_fully(fd, start, sizeof(start) - 1, 0) > 0 && text_starts_with(start, "#!") &&
	       memmem(start, strcspn(start, "\n"), "python", strlen("python"));
}

bool python_is_command(const char *command)
{
	const char *folders = strchr(command, '/') ? "" : getenv("PATH");
	AUTO_CLOSE int fd = -1;

	if (runtime_of_file(command) == &python_runtime)
		return true;
	while (folders && fd < 0) {
		int length = (int)strcspn(folders, ":");
		AUTO_FREE char *path =
			text_format("%.*s%s%s", length, folders, length ? "/" : "", command);

		if (path && access(path, X_OK) == 0)
			tacho_error_free(file_open_regular(AT_FDCWD, path, &fd, NULL));
		folders = folders[length] ? folders + length + 1 : NULL;
	}
	return fd >= 0 && starts_as_python_script(fd);
}

static int open_proc_file(int32_t pid, const char *name)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/%s", pid, name);
	return open(path, O_RDONLY | O_CLOEXEC);
}

bool python_is_mapped_by(int32_t pid)
{
	AUTO_CLOSE int fd = open_proc_file(pid, "maps");
	AUTO_FREE char *maps = NULL;
	size_t size;

	tacho_error_free(file_read_all(fd, "maps", 64 * MIB, &maps, &size));
	for (char *cursor = maps, *line; maps && (line = text_next_line(&cursor));)
		if (strchr(line, '/') && runtime_of_file(line) == &python_runtime)
			return true;
	return false;
}

bool python_process_key_read(int32_t pid, struct python_process_key *key)
{
	enum { NAME_FIELD = 2, CODE_START_FIELD = 26 };
	AUTO_CLOSE int fd = open_proc_file(pid, "stat");
	char text[2048] = {0};
	char *at = read_fully(fd, text, sizeof(text) - 1, -1) > 0 ? strrchr(text, ')') : NULL;

	if (!at || at[2] == 'Z')
		return false;
	for (int field = NAME_FIELD; at && field < CODE_START_FIELD; field++)
		at = strchr(at + 1, ' ');
	if (!at)
		return false;
	key->code_start = strtoull(at, &at, 10);
	key->code_end = strtoull(at, &at, 10);
	key->stack_start = strtoull(at, &at, 10);
	return true;
}

static bool has_word(int32_t pid, const char *name, const char *const *words)
{
	AUTO_CLOSE int fd = open_proc_file(pid, name);
	AUTO_FREE char *text = NULL;
	size_t size = 0;

	tacho_error_free(file_read_all(fd, name, 8 * MIB, &text, &size));
	for (size_t at = 0; text && at < size; at += strlen(text + at) + 1)
		for (const char *const *word = words; *word; word++)
			if (text_equal(text + at, *word))
				return true;
	return false;
}

bool python_process_announces_code(int32_t pid)
{
	return has_word(pid, "environ",
			(const char *[]){"PYTHONPERFSUPPORT=1", "PYTHON_PERF_JIT_SUPPORT=1",
					 NULL}) ||
	       has_word(pid, "cmdline",
			(const char *[]){"perf", "-Xperf", "perf_jit", "-Xperf_jit", NULL});
}
