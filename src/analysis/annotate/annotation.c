/* An annotation's lines. */
#include "analysis/annotate/annotation.h"

#include "analysis/annotate/annotation_source.h"

struct annotation_builder {
	struct annotation *annotation;
	struct object *object;
	uint64_t to_position; /* from a linked address */
	struct interner files;
	string_vec file_names; /* one pointer for each file */
	struct map sources;
};

static void builder_free(struct annotation_builder *builder)
{
	interner_free(&builder->files);
	VEC_FREE(&builder->file_names);
	map_free(&builder->sources);
}

static struct tacho_error *read_code(struct annotation_builder *builder, bool intel_syntax)
{
	struct annotation *annotation = builder->annotation;
	const struct symbol *symbol = annotation->symbol;
	struct object_code code = {0};

	if (symbol->size > ANNOTATION_SIZE_LIMIT)
		return error_new("it is larger than the limit of %zu MiB",
				 ANNOTATION_SIZE_LIMIT / MIB);
	TRY(object_function_code(builder->object, symbol, &code));
	builder->to_position = symbol->start - code.address;
	return disassemble(&code, intel_syntax, &annotation->arena, &annotation->instructions);
}

static struct tacho_error *number_file(struct annotation_builder *builder, const char *name,
				       uint32_t *file)
{
	TRY(intern_string(&builder->files, name, file));
	return *file < builder->file_names.count ? NULL : VEC_PUSH(&builder->file_names, name);
}

static struct tacho_error *find_source(struct annotation_builder *builder,
				       const struct instruction *instruction, uint32_t *source)
{
	struct annotation *annotation = builder->annotation;
	struct source_frame frames[INLINE_DEPTH_LIMIT];
	size_t count = 0;
	uint32_t file;

	*source = NO_LINE;
	TRY(object_source(builder->object, instruction->address + builder->to_position, frames,
			  &count));
	if (count && frames[count - 1].file && !annotation->own_file) {
		TRY(number_file(builder, frames[count - 1].file, &file));
		annotation->own_file = builder->file_names.items[file];
	}
	if (!count || !frames[0].file || !frames[0].line)
		return NULL;
	TRY(number_file(builder, frames[0].file, &file));
	uint64_t key = (uint64_t)file << 32 | frames[0].line;
	const uint32_t *known = map_find(&builder->sources, key);

	*source = known ? *known : (uint32_t)annotation->sources.count;
	if (!known)
		TRY(VEC_PUSH(&annotation->sources,
			     (struct annotation_source){.file = builder->file_names.items[file],
							.number = frames[0].line}));
	return map_put(&builder->sources, key, *source);
}

/* Rust and -fno-plt call through a slot of the GOT, which has no symbol of its own. */
static struct tacho_error *name_import(struct annotation_builder *builder,
				       struct annotation_line *line)
{
	struct symbol import = {.start = line->instruction->variable};

	TRY(object_import(builder->object, import.start, &import.name));
	if (import.name)
		TRY_ALLOC(line->named =
				  arena_copy(&builder->annotation->arena, &import, sizeof(import)));
	return NULL;
}

static struct tacho_error *name_operand(struct annotation_builder *builder,
					struct annotation_line *line)
{
	const struct instruction *instruction = line->instruction;
	uint64_t place = instruction->variable;

	if (instruction->target) {
		place = instruction->target + builder->to_position;
		TRY(object_symbol(builder->object, place, 0, &line->named));
	} else if (instruction->variable) {
		TRY(object_variable(builder->object, place, &line->named));
		if (!line->named)
			TRY(name_import(builder, line));
	}
	line->named_offset = line->named ? place - line->named->start : 0;
	return NULL;
}

static struct tacho_error *add_lines(struct annotation_builder *builder)
{
	struct annotation *annotation = builder->annotation;
	uint32_t last_source = NO_LINE;

	VEC_FOREACH(instruction, &annotation->instructions) {
		struct annotation_line line = {.jumps_to = NO_LINE};

		TRY(find_source(builder, instruction, &line.source));
		if (line.source != NO_LINE && line.source != last_source) {
			annotation->sources.items[line.source].last_seen =
				(uint32_t)annotation->lines.count;
			TRY(VEC_PUSH(&annotation->lines, line));
		}
		last_source = line.source;
		line.instruction = instruction;
		TRY(name_operand(builder, &line));
		TRY(VEC_PUSH(&annotation->lines, line));
	}
	return NULL;
}

uint32_t annotation_line_at(const struct annotation *annotation, uint64_t address)
{
	const struct annotation_line *lines = annotation->lines.items;

	for (size_t low = 0, high = annotation->lines.count; low < high;) {
		size_t middle = (low + high) / 2, index = middle + !lines[middle].instruction;
		const struct instruction *instruction = lines[index].instruction;

		if (address < instruction->address)
			high = middle;
		else if (address - instruction->address >= instruction->size)
			low = index + 1;
		else
			return (uint32_t)index;
	}
	return NO_LINE;
}

static void link_jumps(struct annotation *annotation)
{
	VEC_FOREACH(line, &annotation->lines) {
		if (!line->instruction || line->instruction->flow != FLOW_JUMP ||
		    !line->instruction->target)
			continue;
		uint32_t target = annotation_line_at(annotation, line->instruction->target);

		if (target != NO_LINE && annotation->lines.items[target].instruction->address ==
						 line->instruction->target) {
			line->jumps_to = target;
			annotation->lines.items[target].is_jump_target = true;
		}
	}
}

static struct tacho_error *build(struct process_table *table, struct annotation *annotation,
				 const struct annotation_options *options)
{
	AUTO(builder_free) struct annotation_builder builder = {.annotation = annotation};

	if (annotation->symbol == &annotation->image->only_symbol)
		return error_new(
			"its code was loaded into the kernel, and a recording keeps only its name");
	TRY(image_object(table, annotation->image, &builder.object));
	TRY(read_code(&builder, options->intel_syntax));
	TRY(add_lines(&builder));
	link_jumps(annotation);
	return annotation_read_sources(annotation, options);
}

struct tacho_error *annotation_build(struct process_table *table, struct image *image,
				     const struct symbol *symbol,
				     const struct annotation_options *options,
				     struct annotation **result)
{
	if (!image || !symbol)
		return error_new("cannot annotate an address that lies in no known function");
	AUTO(annotation_destroy_p) struct annotation *annotation = calloc(1, sizeof(*annotation));

	TRY_ALLOC(annotation);
	annotation->image = image;
	annotation->symbol = symbol;
	annotation->heading = symbol->name;
	struct tacho_error *error = build(table, annotation, options);
	if (error)
		return error_prefix(error, "cannot annotate %s", symbol->name);
	*result = TAKE(annotation);
	return NULL;
}

void annotation_destroy(struct annotation *annotation)
{
	if (!annotation)
		return;
	VEC_FREE(&annotation->lines);
	VEC_FREE(&annotation->sources);
	VEC_FREE(&annotation->instructions);
	VEC_FREE(&annotation->counts);
	arena_free(&annotation->arena);
	free(annotation);
}
