#include "symbol/short_names.h"

#include "base/text.h"
#include "symbol/name_outline.h"

/* Each is compared with all the others, so those past this many stay whole. */
enum { NAMESAKE_LIMIT = 1024 };

struct short_path {
	const char *whole, *tail;
	struct short_path *namesake; /* the next with the same file name */
	struct short_name *users;
};

struct short_name {
	const struct short_names *set;
	const char *whole, *text;
	const char *body; /* past the return type */
	u32_vec kept;     /* where the body first differs from each namesake's */
	bool stays_whole;
	struct short_name *namesake;   /* the next with the same stem, which is its shortest form */
	const struct short_path *path; /* may be NULL */
	struct short_name *next_user;  /* of that */
};

static struct tacho_error *compose(struct short_names *names, struct short_name *name)
{
	AUTO(name_outline_free) struct name_outline outline = {0};
	AUTO_OUT struct out text = OUT_MEMORY;
	bool keeps_column = false;

	name->text = name->whole;
	if (name->stays_whole)
		return NULL;
	TRY(name_outline_read(name->whole, &outline));
	name_outline_print(&outline, &name->kept, &text);
	VEC_FOREACH(offset, &name->kept)
		keeps_column |= outline.start + *offset >= outline.column;
	if (name->path)
		out_printf(
			&text, " (%s%.*s)", name->path->tail,
			(int)((keeps_column ? outline.length - 1 : outline.column) - outline.line),
			name->whole + outline.line);
	TRY(out_flush(&text));
	const char *copy = arena_string(&names->arena, out_string(&text));

	TRY_ALLOC(copy);
	name->text = copy;
	return NULL;
}

static const char *component_start(const char *path, const char *within)
{
	while (within > path && within[-1] != '/')
		within--;
	return within;
}

static const char *with_parent(const char *path, const char *tail)
{
	return tail > path ? component_start(path, tail - 1) : path;
}

/* Some file names say nothing without their folder. */
static const char *least_tail(const char *path)
{
	static const char *const stems[] = {"mod.rs", "lib.rs", "index.", "__init__.py"};
	const char *tail = path_base_name(path);

	for (size_t i = 0; i < ARRAY_SIZE(stems); i++) {
		if (!text_starts_with(tail, stems[i]))
			continue;
		tail = with_parent(path, tail);
		return text_starts_with(tail, "src/") ? with_parent(path, tail) : tail;
	}
	return tail;
}

/* Drops "./" and "FOLDER/../", since units spell the way to one header differently. */
static void tidy_path(char *path)
{
	char *end = path;

	for (const char *next = path; *next;) {
		size_t length = strcspn(next, "/");
		const char *parent = with_parent(path, end);

		length += !!next[length];
		if (text_starts_with(next, "../") && end > path && *parent != '/' &&
		    !text_starts_with(parent, "../"))
			end = path + (parent - path);
		else if (!text_starts_with(next, "./"))
			end = (char *)memmove(end, next, length) + length;
		next += length;
	}
	*end = '\0';
}

static struct tacho_error *tell_path_from(struct short_names *names, struct short_path *path,
					  const char *other)
{
	const char *own_end = strchr(path->whole, '\0'), *other_end = strchr(other, '\0');

	while (own_end > path->whole && other_end > other && own_end[-1] == other_end[-1])
		own_end--, other_end--;
	const char *tail = with_parent(path->whole, own_end);

	if (tail >= path->tail)
		return NULL;
	path->tail = tail;
	for (struct short_name *user = path->users; user; user = user->next_user)
		TRY(compose(names, user));
	return NULL;
}

struct tacho_error *short_names_add_path(struct short_names *names, const char *given, uint32_t *id)
{
	AUTO_FREE char *tidy = strdup(given);
	uint32_t file_name;
	size_t count = 0;

	TRY_ALLOC(tidy);
	tidy_path(tidy);
	if (intern_find(&names->paths, tidy, strlen(tidy), id))
		return NULL;
	struct short_path *path = arena_alloc(&names->arena, sizeof(*path));

	TRY_ALLOC(path);
	TRY(intern_string(&names->file_names, path_base_name(tidy), &file_name));
	TRY(VEC_EXTEND_TO(&names->by_file_name, (size_t)file_name + 1));
	TRY(VEC_RESERVE(&names->by_path, 1));
	TRY(intern_string(&names->paths, tidy, id));
	names->by_path.items[names->by_path.count++] = path;
	path->whole = path->tail = interned_bytes(&names->paths, *id);
	for (const struct short_path *other = names->by_file_name.items[file_name]; other;
	     other = other->namesake)
		if (++count == NAMESAKE_LIMIT)
			return NULL;
	path->tail = least_tail(path->whole);
	path->namesake = names->by_file_name.items[file_name];
	names->by_file_name.items[file_name] = path;
	for (struct short_path *other = path->namesake; other; other = other->namesake) {
		TRY(tell_path_from(names, path, other->whole));
		TRY(tell_path_from(names, other, path->whole));
	}
	return NULL;
}

void short_names_print_folders(const struct short_names *names, uint32_t id, struct out *out)
{
	const struct short_path *path = names->by_path.items[id];
	const char *start = names->shows_whole ? path->whole : path->tail;

	out_bytes(out, start, (size_t)(path_base_name(start) - start));
}

static struct tacho_error *keep_offset(struct short_name *name, uint32_t offset, bool *is_new)
{
	VEC_FOREACH(kept, &name->kept)
		if (*kept == offset)
			return NULL;
	*is_new = true;
	return VEC_PUSH(&name->kept, offset);
}

static struct tacho_error *tell_from_namesakes(struct short_names *names, struct short_name *name)
{
	for (struct short_name *other = name->namesake; other; other = other->namesake) {
		bool has_changed = false;
		uint32_t offset = 0;

		while (name->body[offset] && name->body[offset] == other->body[offset])
			offset++;
		name->stays_whole |= name->body[offset] == other->body[offset];
		TRY(keep_offset(name, offset, &(bool){false}));
		TRY(keep_offset(other, offset, &has_changed));
		if (has_changed)
			TRY(compose(names, other));
	}
	return NULL;
}

static struct tacho_error *add_place(struct short_names *names, const struct name_outline *outline,
				     struct short_name *name, struct out *stem)
{
	AUTO_FREE char *text =
		strndup(outline->text + outline->path, outline->line - outline->path);
	uint32_t id;

	TRY_ALLOC(text);
	TRY(short_names_add_path(names, text, &id));
	struct short_path *path = names->by_path.items[id];

	name->path = path;
	name->next_user = path->users;
	path->users = name;
	out_bytes(stem, outline->text + outline->end, outline->column - outline->end);
	return NULL;
}

static struct tacho_error *shorten(struct short_names *names, struct short_name *name)
{
	AUTO(name_outline_free) struct name_outline outline = {0};
	AUTO_OUT struct out stem = OUT_MEMORY;
	size_t count = 0;
	uint32_t id;

	TRY(name_outline_read(name->whole, &outline));
	name->body = name->whole + outline.start;
	name->stays_whole = !outline.path && strlen(name->whole) <= names->kept_length;
	if (name->stays_whole)
		return NULL;
	name_outline_print(&outline, &name->kept, &stem);
	if (outline.path)
		TRY(add_place(names, &outline, name, &stem));
	TRY(out_flush(&stem));
	TRY(intern_string(&names->stems, out_string(&stem), &id));
	TRY(VEC_EXTEND_TO(&names->by_stem, (size_t)id + 1));
	for (const struct short_name *other = names->by_stem.items[id]; other;
	     other = other->namesake)
		count++;
	name->stays_whole = count == NAMESAKE_LIMIT;
	if (name->stays_whole)
		return NULL;
	name->namesake = names->by_stem.items[id];
	names->by_stem.items[id] = name;
	TRY(tell_from_namesakes(names, name));
	return compose(names, name);
}

struct tacho_error *short_names_add(struct short_names *names, const char *whole,
				    const struct short_name **result)
{
	uint32_t id;

	*result = NULL;
	if (!name_may_be_shortened(whole))
		return NULL;
	if (!intern_find(&names->wholes, whole, strlen(whole), &id)) {
		struct short_name *name = arena_alloc(&names->arena, sizeof(*name));

		TRY_ALLOC(name);
		TRY(VEC_RESERVE(&names->by_whole, 1));
		TRY(intern_string(&names->wholes, whole, &id));
		names->by_whole.items[names->by_whole.count++] = name;
		name->set = names;
		name->whole = name->text = interned_bytes(&names->wholes, id);
		TRY(shorten(names, name));
	}
	*result = names->by_whole.items[id];
	return NULL;
}

const char *short_name_text(const struct short_name *name)
{
	return name->set->shows_whole ? name->whole : name->text;
}

const char *short_names_find(const struct short_names *names, const char *whole)
{
	uint32_t id;

	return names && whole && intern_find(&names->wholes, whole, strlen(whole), &id)
		       ? short_name_text(names->by_whole.items[id])
		       : whole;
}

void short_names_free(struct short_names *names)
{
	VEC_FOREACH(name, &names->by_whole)
		VEC_FREE(&(*name)->kept);
	VEC_FREE(&names->by_whole);
	VEC_FREE(&names->by_stem);
	VEC_FREE(&names->by_path);
	VEC_FREE(&names->by_file_name);
	interner_free(&names->wholes);
	interner_free(&names->stems);
	interner_free(&names->paths);
	interner_free(&names->file_names);
	arena_free(&names->arena);
}
