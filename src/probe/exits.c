#include "probe/exits.h"

#include "base/text.h"
#include "debuginfo/cfi.h"
#include "symbol/code.h"
#include "symbol/object.h"

#include <inttypes.h>

struct followed_function {
	struct program *program;
	struct program_function function;
};

struct exit_search {
	const struct program_set *set;
	struct followed_function followed[FOLLOWED_FUNCTION_LIMIT];
	size_t count;
	function_exit_vec *exits;
};

static struct tacho_error *read_code(const struct program *program,
				     const struct program_function *function, struct arena *arena,
				     instruction_vec *code)
{
	struct bytes bytes =
		bytes_part(elf_file_bytes_at(program->file, function->start), 0, function->size);

	if (!bytes.size)
		return error_new("neither a symbol nor an unwind table says where it ends");
	return disassemble(&(struct object_code){.bytes = bytes.start,
						 .size = bytes.size,
						 .address = function->start,
						 .machine = program->file->header.e_machine},
			   false, arena, code);
}

/* The kernel passes these over in silence when a program maps them. */
static bool is_refused(const struct program *program, const struct instruction *instruction)
{
	static const uint8_t x86_prefixes[] = {0x26, 0x2e, 0x36, 0x3e, 0xf0, 0x62, 0xc4, 0xc5};
	const char *mnemonic = instruction->mnemonic;

	if (program->file->header.e_machine != EM_AARCH64)
		return memchr(x86_prefixes, instruction->bytes[0], sizeof(x86_prefixes)) != NULL;
	return text_starts_with(mnemonic, "ldxr") || text_starts_with(mnemonic, "ldaxr") ||
	       text_starts_with(mnemonic, "svc");
}

/* retaa and retab, which older disassemblers do not know. */
static bool is_signed_return(const struct program *program, const struct instruction *instruction)
{
	return program->file->header.e_machine == EM_AARCH64 &&
	       (number_at((struct bytes){.start = instruction->bytes, .size = instruction->size}, 0,
			  4) |
		0x400) == 0xd65f0fff;
}

static struct tacho_error *refusal(const struct instruction *instruction)
{
	return error_new("the kernel cannot probe the instruction '%s' at 0x%" PRIx64,
			 instruction->mnemonic, instruction->address);
}

/* After bytes that are no instruction, a probe could land in the middle of one, or in data. */
static struct tacho_error *check_decoded(const struct program *program,
					 const struct instruction *instruction)
{
	if (arch_of_machine(program->file->header.e_machine)->instruction_size ||
	    !text_equal(instruction->mnemonic, "(bad)"))
		return NULL;
	return error_new("the bytes at 0x%" PRIx64 " are no instruction that tacho knows",
			 instruction->address);
}

struct tacho_error *program_check_instruction(struct program *program, uint64_t address)
{
	AUTO(arena_free) struct arena arena = {0};
	AUTO_VEC instruction_vec code = {0};
	struct program_function function;

	TRY(program_function_at(program, address, &function));
	if (!function.size)
		return error_new("%s has no function at 0x%" PRIx64, program->path, address);
	TRY(read_code(program, &function, &arena, &code));
	VEC_FOREACH(instruction, &code) {
		TRY(check_decoded(program, instruction));
		if (instruction->address == address)
			return is_refused(program, instruction) ? refusal(instruction) : NULL;
		if (address < instruction->address + instruction->size)
			return error_hint(error_new("a probe inside an instruction would break it"),
					  "the one there starts at %s+%" PRIu64, function.name,
					  instruction->address - function.start);
	}
	return NULL;
}

static bool follow(struct exit_search *search, const struct followed_function *next)
{
	for (size_t i = 0; i < search->count; i++)
		if (search->followed[i].program == next->program &&
		    search->followed[i].function.start == next->function.start)
			return true;
	if (!next->function.size || search->count == FOLLOWED_FUNCTION_LIMIT)
		return false;
	search->followed[search->count++] = *next;
	return true;
}

/* As the loader would bind it, in each version. The result's size is 0 if it is unknown. */
static struct tacho_error *find_import(struct exit_search *search, const char *name,
				       struct followed_function *found)
{
	VEC_FOREACH(program, &search->set->programs) {
		if ((*program)->convention != search->followed->program->convention)
			continue;
		TRY(program_need_functions(*program));
		VEC_FOREACH(function, &(*program)->functions) {
			if (function->is_local || (!text_equal(function->symbol, name) &&
						   !text_equal(function->name, name)))
				continue;
			if (function->is_indirect || (found->program && !follow(search, found))) {
				*found = (struct followed_function){0};
				return NULL;
			}
			*found = (struct followed_function){.program = *program,
							    .function = *function};
		}
		if (found->program)
			break;
	}
	return NULL;
}

static bool is_in_plt(const struct elf_file *file, uint64_t address)
{
	for (struct elf_section section = {0}; elf_file_next_section(file, &section);)
		if (address - section.header.sh_addr < section.header.sh_size &&
		    elf_section_is_plt(&section))
			return true;
	return false;
}

/* Sets the function that a jump leads into, and the address there. */
static struct tacho_error *find_destination(struct exit_search *search, struct program *program,
					    const struct instruction *jump,
					    struct followed_function *found, uint64_t *address)
{
	const char *import = NULL;

	*found = (struct followed_function){0};
	if (jump->target && !is_in_plt(program->file, jump->target)) {
		found->program = program;
		*address = jump->target;
		return program_function_at(program, jump->target, &found->function);
	}
	const struct symbol_entry *stub = symbol_table_find(&program->object->stubs, jump->target);

	if (jump->target && stub)
		import = stub->name;
	else if (jump->variable)
		TRY(object_import(program->object, jump->variable, &import));
	if (import)
		TRY(find_import(search, import, found));
	*address = found->function.start;
	return NULL;
}

/* A jump can be a tail call only where the function has given up its frame. */
static struct tacho_error *may_leave(struct program *program, const struct instruction *jump,
				     bool *leaves)
{
	const struct calling_convention *convention = program->convention;
	const struct cfi_row *row = NULL;
	uint64_t offset;

	if (elf_file_offset_of(program->file, jump->address, &offset))
		TRY(object_cfi_row(program->object, convention->arch->machine, offset, &row));
	*leaves = !strstr(jump->mnemonic, "notrack") &&
		  (!row || (row->cfa_register == convention->arch->sp &&
			    row->cfa_offset == convention->entry_cfa));
	return NULL;
}

static struct tacho_error *add_exit(struct exit_search *search, struct program *program,
				    const struct instruction *instruction, enum exit_kind kind)
{
	if (is_refused(program, instruction))
		return refusal(instruction);
	return VEC_PUSH(search->exits, (struct function_exit){.program = program,
							      .address = instruction->address,
							      .kind = kind});
}

static struct tacho_error *take_jump(struct exit_search *search,
				     const struct followed_function *from,
				     const struct instruction *jump)
{
	const struct followed_function *first = &search->followed[0];
	struct followed_function next = *from;
	uint64_t address = jump->target;
	bool leaves;

	if (!jump->target || jump->target - from->function.start >= from->function.size)
		TRY(find_destination(search, from->program, jump, &next, &address));
	if (next.program == first->program && address == first->function.start)
		return add_exit(search, from->program, jump, EXIT_RESTART);
	if (follow(search, &next))
		return NULL;
	TRY(may_leave(from->program, jump, &leaves));
	return leaves ? add_exit(search, from->program, jump, EXIT_BLIND_JUMP) : NULL;
}

static struct tacho_error *search_function(struct exit_search *search,
					   const struct followed_function *followed)
{
	AUTO(arena_free) struct arena arena = {0};
	AUTO_VEC instruction_vec code = {0};
	struct program *program = followed->program;

	TRY(read_code(program, &followed->function, &arena, &code));
	VEC_FOREACH(instruction, &code) {
		TRY(check_decoded(program, instruction));
		if (is_signed_return(program, instruction))
			return error_new(
				"the kernel cannot probe a return that checks a signature");
		if (followed == search->followed && instruction == code.items &&
		    is_refused(program, instruction))
			return refusal(instruction);
		if (instruction->flow == FLOW_RETURN)
			TRY(add_exit(search, program, instruction, EXIT_RETURN));
		else if (instruction->flow == FLOW_JUMP)
			TRY(take_jump(search, followed, instruction));
	}
	return NULL;
}

struct tacho_error *function_find_exits(const struct program_set *set, struct program *program,
					const struct program_function *function,
					function_exit_vec *exits)
{
	struct exit_search search = {.set = set,
				     .followed = {{.program = program, .function = *function}},
				     .count = 1,
				     .exits = exits};

	if (!program->convention)
		return error_new("tacho finds the exits of x86-64 and arm64 code only");
	if (function->is_indirect)
		return error_hint(
			error_new("it only chooses, at load time, one of several functions"),
			"name those, as with '__%s_*'; they need the library's debug "
			"symbols",
			function->name);
	if (!function->size)
		TRY(program_function_at(program, function->start, &search.followed[0].function));
	for (size_t i = 0; i < search.count; i++)
		TRY(search_function(&search, &search.followed[i]));
	return NULL;
}
