#include "symbol/jit.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "runtime/jit_table.h"
#include "symbol/running_process.h"

#include <stdio.h>

/* How often a miss makes the files of a running process be read again. */
#define REFRESH_INTERVAL (250 * NS_PER_MS)

struct jit {
	uint64_t map_offset;
	struct jitdump_reader dump;
	struct jit_table mapped, dumped;
	uint64_t read_at;
	size_t jitdumps_seen;
	uint64_t dump_mapped_at; /* on the recording's clock; 0 if unknown */
};

bool is_jitdump_path(const char *path)
{
	return text_starts_with(path_base_name(path), "jit-") && text_ends_with(path, ".dump");
}

const struct jitdump_file *jitdump_of(const struct symbolizer *symbolizer, int32_t pid)
{
	for (size_t i = symbolizer->jitdumps.count; i-- > 0;)
		if (symbolizer->jitdumps.items[i].pid == pid)
			return &symbolizer->jitdumps.items[i];
	return NULL;
}

/*
 * Anyone can put a file in /tmp. A recording does not say whose a process was, so once that is gone
 * whoever owns the recording stands for it.
 */
static bool is_trusted(const struct object *object, const struct process_facts *running,
		       uid_t owner)
{
	const struct symbolizer_options *options = &object->symbolizer->options;

	if (owner == 0 || (running && owner == running->user))
		return true;
	return !options->live && (owner == options->owner || owner == geteuid());
}

/* `path` is NULL for the map, whose name depends on the PID namespace. */
static struct tacho_error *open_original(struct object *object, const char *path, int *fd)
{
	const struct symbolizer *symbolizer = object->symbolizer;
	const char *symfs = symbolizer->options.symfs;
	int32_t pid = object->key.pid;
	struct process_facts facts;
	bool running = symbolizer->host != SAMENESS_DIFFERENT && process_read_facts(pid, &facts);
	char map[PATH_MAX], place[2 * PATH_MAX];
	struct stat status;

	if (running) {
		snprintf(map, sizeof(map), JIT_MAP_FORMAT, facts.own_pid);
		TRY(error_unless_optional(process_open_file(pid, path ? path : map, fd)));
	}
	snprintf(map, sizeof(map), JIT_MAP_FORMAT, pid);
	snprintf(place, sizeof(place), "%s%s", symfs ? symfs : "", path ? path : map);
	if (*fd < 0)
		TRY(error_unless_optional(file_open_regular(AT_FDCWD, place, fd, NULL)));
	if (*fd < 0) {
		object_tried(object, place, NULL);
	} else if (fstat(*fd, &status) < 0 ||
		   !is_trusted(object, running ? &facts : NULL, status.st_uid)) {
		object_tried(object, place, "owned by neither the process's user nor root");
		close_fd(fd);
	}
	return NULL;
}

struct tacho_error *jit_open_file(struct object *object, enum store_kind kind, int *fd)
{
	const struct store *store = &object->symbolizer->store;
	const struct jitdump_file *dump = jitdump_of(object->symbolizer, object->key.pid);
	struct build_id id = object_store_id(object);
	char path[PATH_MAX];

	if (kind == STORE_JITDUMP && !dump)
		return NULL;
	/* The owner of a stored copy was checked while the process ran. */
	if (store_find(store, &id, kind, path) || store_find_in_perf(store, &id, kind, path))
		return error_unless_optional(file_open_regular(AT_FDCWD, path, fd, NULL));
	return open_original(object, kind == STORE_JITDUMP ? dump->path : NULL, fd);
}

/* No descriptor is kept, since a recording may have more processes than there are descriptors. */
static struct tacho_error *read_files(struct object *object)
{
	const struct symbolizer *symbolizer = object->symbolizer;
	AUTO_CLOSE int map = -1;
	AUTO_CLOSE int dump = -1;

	if (!object->jit)
		TRY_ALLOC(object->jit = calloc(1, sizeof(*object->jit)));
	struct jit *jit = object->jit;

	jit->read_at = clock_now();
	jit->jitdumps_seen = symbolizer->jitdumps.count;
	TRY(jit_open_file(object, STORE_JIT_MAP, &map));
	if (map >= 0)
		TRY(jit_map_read(map, symbolizer->options.live, &jit->map_offset, &jit->mapped));
	TRY(jit_open_file(object, STORE_JITDUMP, &dump));
	if (dump < 0)
		return NULL;
	jit->dump_mapped_at = jitdump_of(symbolizer, object->key.pid)->mapped_at;
	return jitdump_read(dump, &jit->dump, &jit->dumped);
}

bool jit_has_announced(const struct jit *jit, const struct symbol *symbol)
{
	const struct jit_table *table = ((const struct jit_function *)symbol)->table;

	return table == &jit->dumped || table == &jit->mapped;
}

uint64_t jit_code_offset(const struct jit *jit, const struct symbol *symbol, uint16_t *machine)
{
	*machine = jit->dump.machine;
	return ((const struct jit_function *)symbol)->code_offset;
}

static const struct symbol *find_dumped(const struct object *object, uint64_t address,
					uint64_t time)
{
	struct jit *jit = object->jit;
	const struct symbol *symbol = NULL;

	if (time && !jit->dump.foreign_clock) {
		if (object->symbolizer->options.monotonic_times)
			return jit_table_find(&jit->dumped, address, time);
		/* A runtime maps the file as it writes the header, which ties the two clocks. */
		if (jit->dump_mapped_at)
			symbol = jit_table_find(&jit->dumped, address,
						time - jit->dump_mapped_at + jit->dump.created_at);
	}
	return symbol ? symbol : jit_table_find_unambiguous(&jit->dumped, address);
}

static const struct symbol *find(const struct object *object, uint64_t address, uint64_t time)
{
	const struct symbol *symbol = find_dumped(object, address, time);

	return symbol ? symbol : jit_table_find(&object->jit->mapped, address, UINT64_MAX);
}

static struct tacho_error *own_symbol(struct object *object, uint64_t address, uint64_t time,
				      const struct symbol **symbol)
{
	const struct symbolizer *symbolizer = object->symbolizer;

	if (!object->jit || object->jit->jitdumps_seen != symbolizer->jitdumps.count)
		TRY(read_files(object));
	*symbol = find(object, address, time);
	if (!*symbol && symbolizer->options.live &&
	    clock_now() - object->jit->read_at > REFRESH_INTERVAL) {
		TRY(read_files(object));
		*symbol = find(object, address, time);
	}
	return NULL;
}

bool object_names_generated_code(const struct object *object)
{
	return object->jit &&
	       (object->jit->mapped.entries.count || object->jit->dumped.entries.count);
}

void object_set_forked(struct object *child, struct object *parent, uint64_t time)
{
	child->forked_from = parent;
	child->forked_at = time;
}

struct tacho_error *jit_symbol(struct object *object, uint64_t address, uint64_t time,
			       const struct symbol **symbol)
{
	for (*symbol = NULL; object && !*symbol; object = object->forked_from) {
		TRY(own_symbol(object, address, time, symbol));
		time = object->forked_at;
	}
	return NULL;
}

void jit_destroy(struct jit *jit)
{
	if (!jit)
		return;
	jitdump_reader_free(&jit->dump);
	jit_table_free(&jit->mapped);
	jit_table_free(&jit->dumped);
	free(jit);
}
