#include "symbol/kernel.h"

#include "base/file.h"
#include "base/text.h"
#include "object/identity.h"

#include <ctype.h>
#include <stdio.h>

#define RUNNING_KALLSYMS "/proc/kallsyms"
#define HIDDEN \
	"addresses hidden: run as root, or set kernel.kptr_restrict=0 and perf_event_paranoid=1"

enum { MODULE_NAME_SIZE = 64, PAGE = 4096 };

enum sameness kernel_sameness(const struct symbolizer *symbolizer, const struct object_key *kernel)
{
	if (symbolizer->options.live)
		return SAMENESS_SAME;
	if (kernel && kernel->build_id.size) {
		struct build_id running = build_id_of_kernel();

		if (running.size)
			return build_id_equal(&running, &kernel->build_id) ? SAMENESS_SAME
									   : SAMENESS_DIFFERENT;
	}
	if (symbolizer->release != SAMENESS_SAME)
		return symbolizer->release;
	return symbolizer->host == SAMENESS_SAME ? SAMENESS_SAME : SAMENESS_UNKNOWN;
}

/* *text stays NULL if the file cannot be read. */
static struct tacho_error *read_list(const char *path, char **text)
{
	AUTO_CLOSE int fd = -1;
	size_t size;

	TRY(error_unless_optional(file_open_regular(AT_FDCWD, path, &fd, NULL)));
	return fd < 0 ? NULL
		      : error_unless_optional(file_read_all(fd, path, KALLSYMS_LIMIT, text, &size));
}

/* Per-CPU symbols, which come first on some kernels, start at 0 even for root. */
static bool shows_addresses(const char *text)
{
	for (const char *line = text; line; line = strchr(line + 1, '\n'))
		if (strchr("123456789abcdef", line[strspn(line, "\n0")] ?: ' '))
			return true;
	return false;
}

struct tacho_error *kernel_capture_kallsyms(const struct store *store, char **text)
{
	AUTO_FREE char *list = NULL;
	char start[4096];

	*text = NULL;
	if (!file_read_value(AT_FDCWD, RUNNING_KALLSYMS, start, sizeof(start)) ||
	    !shows_addresses(start))
		return NULL;
	TRY(read_list(RUNNING_KALLSYMS, &list));
	if (!list)
		return NULL;
	struct store_entry entry = {.id = build_id_of_kernel(),
				    .kind = STORE_KALLSYMS,
				    .origin = "[kernel.kallsyms]",
				    .size = strlen(list)};

	TRY(error_unless_optional(store_add_bytes(store, &entry, list)));
	*text = TAKE(list);
	return NULL;
}

struct kallsyms_line {
	uint64_t address;
	char type;
	char *name, *name_end;
	const char *module; /* followed by ']'; NULL for the kernel's own */
};

/* Parses "ADDRESS TYPE NAME\t[MODULE]" and moves on. A line of another shape has no name. */
static void parse_line(char **cursor, struct kallsyms_line *line)
{
	char *at = *cursor, *end = strchrnul(at, '\n');
	uint64_t address = 0;

	*cursor = end + (*end != '\0');
	*line = (struct kallsyms_line){0};
	for (; isxdigit((unsigned char)*at); at++)
		address = address << 4 | (unsigned)((*at & 0xf) + 9 * (*at >> 6));
	line->address = address;
	if (end - at < 4 || at[0] != ' ' || at[2] != ' ')
		return;
	line->type = at[1];
	line->name = at + 3;
	end -= end[-1] == '\r';
	line->name_end = end;
	char *bracket = end[-1] == ']' ? memchr(line->name, '[', (size_t)(end - line->name)) : NULL;

	if (bracket && bracket > line->name) {
		line->module = bracket + 1;
		line->name_end = bracket - 1;
	}
}

struct tacho_error *kernel_read_running(char **kallsyms)
{
	return file_read_text(AT_FDCWD, RUNNING_KALLSYMS, KALLSYMS_LIMIT, kallsyms);
}

bool kernel_find_symbol(char *kallsyms, const char *name, struct kernel_symbol *symbol)
{
	struct kallsyms_line line;
	bool found = false;

	for (char *cursor = kallsyms; *cursor && !found;) {
		parse_line(&cursor, &line);
		found = line.name && line.name + strlen(name) == line.name_end &&
			text_starts_with(line.name, name);
	}
	if (!found)
		return false;
	*symbol = (struct kernel_symbol){.start = line.address, .end = line.address};
	if (line.module)
		memcpy(symbol->module, line.module,
		       MIN(strcspn(line.module, "]"), sizeof(symbol->module) - 1));
	for (char *cursor = kallsyms; *cursor;) {
		parse_line(&cursor, &line);
		if (line.address > symbol->start &&
		    (symbol->end == symbol->start || line.address < symbol->end))
			symbol->end = line.address;
	}
	return true;
}

static bool is_wanted(const struct kallsyms_line *line)
{
	int type = line->type | ('a' - 'A');

	return line->name && line->address && line->name[0] != '$' &&
	       (type == 't' || type == 'w' || type == 'd' || type == 'b' || type == 'r');
}

/* The list gives no sizes, so each symbol reaches to the next. */
static void finish_table(struct symbol_table *table)
{
	symbol_table_finish(table, ALIAS_LAST);
	if (table->entries.count) {
		struct symbol_entry *last = &table->entries.items[table->entries.count - 1];

		last->size = (uint32_t)(2 * PAGE - last->start % PAGE);
	}
}

static const char *anchor_of(const struct object_key *key)
{
	return key->anchor && *key->anchor ? key->anchor : "_text";
}

bool kernel_relocate(const struct object_key *key, const struct symbol_table *table,
		     uint64_t *shift)
{
	const struct symbol_entry *anchor = symbol_table_named(table, anchor_of(key));

	if (!anchor || !key->load_address)
		return false;
	*shift = anchor->start - key->load_address;
	return true;
}

/* Whether the recorded mapping ends at one of the symbols where recorders end it. */
static bool has_recorded_length(const struct object *kernel, const struct symbol_table *table)
{
	static const char *const ends[] = {"_etext", "_edata"};
	uint64_t end = kernel->key.load_address + kernel->shift + kernel->key.length;

	for (size_t i = 0; i < ARRAY_SIZE(ends); i++) {
		const struct symbol_entry *entry = symbol_table_named(table, ends[i]);

		if (entry && entry->start == end)
			return true;
	}
	return false;
}

/* How much a list is known to be the recorded kernel's. */
enum list_trust {
	TRUST_AS_IS,      /* even if the recording does not say where the kernel lay */
	TRUST_RELOCATED,  /* the same build, from any boot */
	TRUST_IF_IN_PLACE /* only if it starts and ends exactly where the recorded one did */
};

/* Takes over the text, which may be NULL. */
static struct tacho_error *use_list(struct object *kernel, const char *place, char *list,
				    enum list_trust trust)
{
	AUTO_FREE char *text = list;
	AUTO(symbol_table_free) struct symbol_table table = {0};
	struct kallsyms_line line;

	for (char *cursor = text; cursor && *cursor;) {
		parse_line(&cursor, &line);
		if (!is_wanted(&line) || line.module)
			continue;
		*line.name_end = '\0';
		TRY(symbol_table_add(&table, line.name, line.address, UINT32_MAX, 0));
	}
	const char *problem = NULL;
	if (!table.entries.count)
		problem = "no addresses";
	else if (!kernel_relocate(&kernel->key, &table, &kernel->shift) && trust != TRUST_AS_IS)
		problem = "the recording does not say where the kernel lay";
	else if (trust == TRUST_IF_IN_PLACE &&
		 (kernel->shift || !has_recorded_length(kernel, &table)))
		problem = "nothing shows that it is the same kernel";
	if (problem) {
		kernel->shift = 0;
		object_tried(kernel, place, problem);
		return NULL;
	}
	TRY_ALLOC(kernel->kallsyms_path = arena_string(&kernel->arena, place));
	finish_table(&table);
	kernel->symbols = table;
	table = (struct symbol_table){0};
	kernel->kallsyms = TAKE(text);
	return NULL;
}

static struct tacho_error *use_file(struct object *kernel, const char *path, enum list_trust trust)
{
	char *text = NULL;

	if (kernel->kallsyms)
		return NULL;
	TRY(read_list(path, &text));
	return use_list(kernel, path, text, trust);
}

static struct tacho_error *use_running_kernel(struct object *kernel)
{
	const struct symbolizer *symbolizer = kernel->symbolizer;
	struct build_id running = build_id_of_kernel();
	enum list_trust trust =
		kernel->kernel == SAMENESS_SAME ? TRUST_RELOCATED : TRUST_IF_IN_PLACE;
	char path[PATH_MAX], *text;

	if (kernel->kernel == SAMENESS_DIFFERENT) {
		object_tried(kernel, RUNNING_KALLSYMS, "another kernel");
		return NULL;
	}
	/* The kernel takes 70 ms to write its list, and the copy takes 2 to read. */
	if (kernel->key.load_address &&
	    store_find(&symbolizer->store, &running, STORE_KALLSYMS, path))
		TRY(use_file(kernel, path, trust));
	if (kernel->kallsyms)
		return NULL;
	TRY(kernel_capture_kallsyms(&symbolizer->store, &text));
	if (!text) {
		object_tried(kernel, RUNNING_KALLSYMS, HIDDEN);
		return NULL;
	}
	return use_list(kernel, RUNNING_KALLSYMS, text,
			symbolizer->options.live ? TRUST_AS_IS : trust);
}

struct tacho_error *kernel_read_kallsyms(struct object *kernel)
{
	const struct symbolizer *symbolizer = kernel->symbolizer;
	struct build_id id = object_store_id(kernel);
	char path[PATH_MAX];

	if (symbolizer->options.kallsyms)
		return use_file(kernel, symbolizer->options.kallsyms, TRUST_AS_IS);
	if (store_find(&symbolizer->store, &id, STORE_KALLSYMS, path))
		TRY(use_file(kernel, path, TRUST_RELOCATED));
	if (!kernel->kallsyms)
		TRY(use_running_kernel(kernel));
	if (store_find_in_perf(&symbolizer->store, &id, STORE_KALLSYMS, path))
		TRY(use_file(kernel, path, TRUST_RELOCATED));
	return NULL;
}

/* From "[snd_hda]" or "/lib/modules/.../snd-hda.ko.xz". */
static void module_name(const char *path, char name[MODULE_NAME_SIZE])
{
	const char *base = path_base_name(path);

	base += *base == '[';
	snprintf(name, MODULE_NAME_SIZE, "%.*s", (int)strcspn(base, ".]"), base);
	for (char *dash; (dash = strchr(name, '-'));)
		*dash = '_';
}

/* Where the module lies now, or 0 if another build or none is loaded. */
static struct tacho_error *find_running_module(const struct object *module, const char *name,
					       uint64_t *address)
{
	struct build_id running = build_id_of_module(name);
	AUTO_FREE char *modules = NULL;

	*address = 0;
	if (module->key.build_id.size ? !build_id_equal(&running, &module->key.build_id)
				      : module->kernel != SAMENESS_SAME)
		return NULL;
	TRY(read_list("/proc/modules", &modules));
	for (char *cursor = modules, *line; modules && (line = text_next_line(&cursor));)
		if (text_starts_with(line, name) && line[strlen(name)] == ' ' &&
		    strstr(line, " 0x"))
			*address = strtoull(strstr(line, " 0x"), NULL, 16);
	/* Without a build ID, one that moved may have been rebuilt. */
	if (!module->key.build_id.size && *address != module->key.load_address)
		*address = 0;
	return NULL;
}

static struct tacho_error *need_module_symbols(struct symbolizer *symbolizer, const char *path)
{
	AUTO_FREE char *text = NULL;

	if (symbolizer->module_symbols)
		return NULL;
	TRY(read_list(path, &text));
	const char *first = text ? strchr(text, '[') : NULL;

	while (first && first > text && first[-1] != '\n')
		first--;
	TRY_ALLOC(symbolizer->module_symbols = strdup(first ? first : ""));
	return NULL;
}

struct tacho_error *module_read_kallsyms(struct object *module)
{
	const char *chosen = module->symbolizer->options.kallsyms;
	const char *path = chosen ? chosen : RUNNING_KALLSYMS;
	uint64_t address = module->key.load_address;
	char name[MODULE_NAME_SIZE];
	struct kallsyms_line line;

	module_name(module->key.path, name);
	if (!chosen)
		TRY(find_running_module(module, name, &address));
	if (address)
		TRY(need_module_symbols(module->symbolizer, path));
	size_t length = strlen(name);
	for (char *cursor = module->symbolizer->module_symbols; address && *cursor;) {
		parse_line(&cursor, &line);
		if (!is_wanted(&line) || !line.module || strncmp(line.module, name, length) != 0 ||
		    line.module[length] != ']' || line.address < address ||
		    (module->key.length && line.address - address >= module->key.length))
			continue;
		const char *copy =
			arena_copy(&module->arena, line.name, (size_t)(line.name_end - line.name));

		TRY_ALLOC(copy);
		TRY(symbol_table_add(&module->symbols, copy, line.address - address, UINT32_MAX,
				     0));
	}
	finish_table(&module->symbols);
	if (!module->symbols.entries.count)
		object_tried(module, path, "that build of the module is not in it");
	return NULL;
}

struct tacho_error *kernel_is_in_place(const struct object *object, bool *in_place)
{
	const struct object_key *key = &object->key;
	AUTO_FREE char *text = NULL;
	char name[MODULE_NAME_SIZE];
	struct kallsyms_line line;
	uint64_t address = 0;

	if (key->kind == OBJECT_MODULE) {
		module_name(key->path, name);
		TRY(find_running_module(object, name, &address));
	} else if (object->kernel == SAMENESS_SAME) {
		TRY(read_list(RUNNING_KALLSYMS, &text));
	}
	for (char *cursor = text; cursor && *cursor && !address;) {
		parse_line(&cursor, &line);
		if (!line.name)
			continue;
		*line.name_end = '\0';
		if (text_equal(line.name, anchor_of(key)))
			address = line.address;
	}
	*in_place = address && address == key->load_address;
	return NULL;
}
