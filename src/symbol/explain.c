/* Tells the user why names are missing. */
#include "symbol/object.h"

#include "base/text.h"
#include "runtime/runtime.h"

#define SEPARATOR ", "

void object_tried(struct object *object, const char *place, const char *problem)
{
	struct out *searched = &object->searched;
	size_t before = searched->length;

	out_text(searched, SEPARATOR);
	out_text(searched, place);
	if (problem)
		out_printf(searched, " (%s)", problem);
	if (problem && !object->refusal && !text_equal(problem, PROBLEM_STRIPPED))
		object->refusal = arena_format(&object->arena, "%s (%s)", place, problem);
	/* Each place once. */
	if (before && !searched->failure &&
	    memmem(searched->bytes, before, searched->bytes + before, searched->length - before))
		searched->length = before;
}

struct name_diagnosis {
	const char *cause, *remedy, *other_remedies;
};

static struct name_diagnosis diagnose(const struct object *object, const struct runtime *runtime)
{
	bool has_symtab = elf_file_has_section(object->image, ".symtab") ||
			  elf_file_has_section(object->debug, ".symtab");

	if (object->key.kind == OBJECT_NAMELESS)
		return (struct name_diagnosis){.cause = "this memory belongs to no file"};
	if (object->key.kind == OBJECT_JIT && object_names_generated_code(object))
		return (struct name_diagnosis){
			.cause = "its JIT map or jitdump lacks this generated code, which may have "
				 "been "
				 "freed before that was written, or made after"};
	if (object->key.kind == OBJECT_JIT)
		return (struct name_diagnosis){
			.cause = "no JIT map or jitdump names this generated code",
			.remedy = runtime && runtime != &python_runtime
					  ? runtime->to_get_frames
					  : "have the runtime write one",
			.other_remedies = "as with node --perf-basic-prof, python -X perf, or java "
					  "-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit"};
	if (object->lacked_memory)
		return (struct name_diagnosis){
			.cause = "there was not enough memory to map its symbols",
			.remedy = "raise the limit on memory ('ulimit -v')"};
	if (has_symtab || object->kallsyms ||
	    (object->key.kind == OBJECT_MODULE && object->symbols.entries.count))
		return (struct name_diagnosis){.cause = "no symbol covers these addresses"};
	if (object->key.kind == OBJECT_KERNEL)
		return (struct name_diagnosis){
			.cause = "the recorded kernel's symbols were not found",
			.remedy = "pass --kallsyms or --vmlinux"};
	if (object->key.kind == OBJECT_VDSO && text_equal(object->key.path, "[vdso32]") &&
	    !object->image)
		return (struct name_diagnosis){.cause = "the 32-bit vDSO's image is unavailable, "
							"since the kernel maps it only "
							"into 32-bit programs"};
	if (!object->image)
		return (struct name_diagnosis){
			.cause = "the file that was recorded was not found",
			.remedy = "pass --symfs",
			.other_remedies = "add it with 'tacho buildid-cache --add FILE', or run "
					  "'tacho archive' where it was recorded"};
	return (struct name_diagnosis){.cause = "the file lacks symbols",
				       .remedy = "install its debug package",
				       .other_remedies =
					       "set DEBUGINFOD_URLS, or add an unstripped copy "
					       "with 'tacho buildid-cache --add FILE'"};
}

static void describe_search(struct object *object, bool lists_places, struct out *text)
{
	const struct build_id *id =
		object->image ? &object->image->build_id : &object->key.build_id;
	char id_text[BUILD_ID_TEXT_SIZE];

	if (id->size)
		out_printf(text, "; build ID %s", build_id_format(id, id_text));
	else if (object->key.kind == OBJECT_FILE)
		out_text(text, "; no build ID");
	if (lists_places && object->searched.length && !object->searched.failure)
		out_printf(text, "; looked in %s",
			   out_string(&object->searched) + strlen(SEPARATOR));
}

const char *object_explain_missing_names(struct object *object, const struct runtime *runtime,
					 bool in_full)
{
	AUTO_OUT struct out text = OUT_MEMORY;

	tacho_error_free(object_need_symbols(object));
	if (object->unnamed_member)
		return object_explain_missing_names(object->unnamed_member, NULL, in_full);
	struct name_diagnosis diagnosis = diagnose(object, runtime);

	if (object->image && object->image->borrowed)
		out_printf(&text, "%s: ", path_base_name(object->image->path));
	out_text(&text, diagnosis.cause);
	if (runtime)
		out_printf(&text, " (%s)", runtime->name);
	if (in_full)
		describe_search(object, diagnosis.remedy, &text);
	else if (diagnosis.remedy && object->refusal)
		out_printf(&text, "; refused %s", object->refusal);
	if (diagnosis.remedy)
		out_printf(&text, "; %s", diagnosis.remedy);
	if (in_full && diagnosis.other_remedies)
		out_printf(&text, ", %s", diagnosis.other_remedies);
	else if (!in_full && diagnosis.remedy)
		out_text(&text, " (-v says more)");
	return (text.failure ? NULL : arena_string(&object->arena, out_string(&text)))
		       ?: diagnosis.cause;
}
