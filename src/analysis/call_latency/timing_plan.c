#include "analysis/call_latency/timing_plan.h"

#include "base/text.h"
#include "probe/points.h"
#include "probe/program_paths.h"

enum { STATED_REFUSAL_LIMIT = 3 };

/* Where the top of its stack lies in Go's record of a goroutine. */
#define GO_STACK_TOP "+8"

void timing_plan_free(struct timing_plan *plan)
{
	VEC_FOREACH(function, &plan->functions)
		VEC_FREE(&function->arguments);
	VEC_FREE(&plan->functions);
	VEC_FOREACH(site, &plan->sites)
		VEC_FREE(&site->exits);
	VEC_FREE(&plan->sites);
	map_free(&plan->site_by_place);
	program_set_free(&plan->programs);
}

static uint64_t place_key(const struct program *program, uint64_t address)
{
	return hash_mix(hash_mix(0, (uintptr_t)program), address);
}

static struct tacho_error *need_site(struct timing_plan *plan, struct program *program,
				     uint64_t address, struct timing_site **site)
{
	const uint32_t *known = map_find(&plan->site_by_place, place_key(program, address));
	uint32_t index = known ? *known : (uint32_t)plan->sites.count;

	if (!known) {
		TRY(VEC_PUSH(&plan->sites, (struct timing_site){.program = program,
								.address = address,
								.entered = NO_FUNCTION}));
		TRY(map_put(&plan->site_by_place, place_key(program, address), index));
	}
	*site = &plan->sites.items[index];
	return NULL;
}

/* Assembly code with the older convention need not have its goroutine in a register. */
static struct tacho_error *has_goroutine(struct program *program, uint64_t address, bool *has)
{
	struct program_function function;

	TRY(program_is_go_at(program, address, has));
	TRY(program_function_at(program, address, &function));
	*has &= function.symbol && !text_ends_with(function.symbol, ".abi0");
	return NULL;
}

static struct tacho_error *describe(struct timed_function *timed)
{
	struct probe_scopes scopes;
	size_t texts[TEXT_KINDS] = {0};

	TRY(scopes_find(timed->program, timed->function.start, NULL, &scopes));
	timed->is_described = scopes.count > 0;
	TRY(values_list(&scopes, false, &timed->arguments));
	timed->has_result = value_of_result(&scopes, &timed->result);
	VEC_FOREACH(value, &timed->arguments) {
		if (value - timed->arguments.items >= VALUE_SLOTS)
			value->fetch = value->text_fetch = NULL;
		if (value->text_fetch && texts[value->fetch_is_length]++ >= TEXT_SLOTS)
			value->text_fetch = NULL;
		if (value->kind == VALUE_OTHER && !value->text_fetch)
			value->fetch = NULL;
	}
	return NULL;
}

static struct tacho_error *add_function(struct timing_plan *plan, struct timed_function timed)
{
	uint32_t index = (uint32_t)plan->functions.count;
	AUTO_VEC function_exit_vec exits = {0};
	struct timing_site *site;

	TRY(function_find_exits(&plan->programs, timed.program, &timed.function, &exits));
	TRY(program_is_go_at(timed.program, timed.function.start, &timed.is_go));
	TRY(VEC_PUSH(&plan->functions, timed));
	TRY(need_site(plan, timed.program, timed.function.start, &site));
	site->entered = index;
	VEC_FOREACH(way_out, &exits) {
		TRY(need_site(plan, way_out->program, way_out->address, &site));
		TRY(VEC_PUSH(&site->exits,
			     (struct exit_role){.function = index, .kind = way_out->kind}));
	}
	return NULL;
}

static bool is_timed(const struct timing_plan *plan, const struct program *program, uint64_t start)
{
	const uint32_t *site = map_find(&plan->site_by_place, place_key(program, start));

	return site && plan->sites.items[*site].entered != NO_FUNCTION;
}

struct function_search {
	const char *pattern;
	size_t matches, refusals;
	struct tacho_error *refused[STATED_REFUSAL_LIMIT];
};

static void search_free(struct function_search *search)
{
	for (size_t i = 0; i < STATED_REFUSAL_LIMIT; i++)
		tacho_error_free(search->refused[i]);
}

static struct tacho_error *search_program(struct timing_plan *plan, struct program *program,
					  struct function_search *search)
{
	const struct program_function *last = NULL;

	TRY(program_need_functions(program));
	VEC_FOREACH(function, &program->functions) {
		if ((last && last->start == function->start) || function_is_fragment(function) ||
		    !function_matches(function, search->pattern))
			continue;
		last = function;
		search->matches++;
		if (is_timed(plan, program, function->start))
			continue;
		if (plan->functions.count == TIMED_FUNCTION_LIMIT)
			return error_hint(error_new("'%s' makes more than %d functions to time",
						    search->pattern, TIMED_FUNCTION_LIMIT),
					  "narrow it, or name one file with -x");
		struct tacho_error *error = add_function(
			plan, (struct timed_function){.program = program,
						      .function = *function,
						      .by_glob = strpbrk(search->pattern, "*?[")});

		if (!error)
			TRY(describe(&plan->functions.items[plan->functions.count - 1]));
		else if (error_is_no_memory(error))
			return error;
		else if (search->refusals++ >= STATED_REFUSAL_LIMIT)
			tacho_error_free(error);
		else
			search->refused[search->refusals - 1] =
				error_prefix(error, "cannot time %s in %s", function->name,
					     path_base_name(program->path));
	}
	return NULL;
}

struct tacho_error *timing_plan_add(struct timing_plan *plan, size_t searched, const char *pattern)
{
	AUTO(search_free) struct function_search search = {.pattern = pattern};
	struct program **programs = plan->programs.programs.items;

	for (size_t i = 0; i < searched && (!search.matches || strpbrk(pattern, "*?[")); i++)
		TRY(search_program(plan, programs[i], &search));
	if (!search.matches)
		return no_such_function(
			programs, searched, pattern,
			"it may be inlined or stripped ('tacho probe -x FILE -F' lists those that "
			"are not), or in a file that is loaded later, which -x names");
	if (search.refusals == search.matches)
		return TAKE(search.refused[0]);
	for (size_t i = 0; i < STATED_REFUSAL_LIMIT; i++)
		note_error(plan->programs.notes, TAKE(search.refused[i]));
	if (search.refusals > STATED_REFUSAL_LIMIT)
		note(plan->programs.notes, "%zu more functions that match '%s' cannot be timed",
		     search.refusals - STATED_REFUSAL_LIMIT, pattern);
	return NULL;
}

struct tacho_error *timing_plan_add_own(struct timing_plan *plan, void (*code)(void))
{
	AUTO(arena_free) struct arena arena = {0};
	struct timed_function timed = {0};
	uint64_t offset, address = 0;
	const char *path;

	TRY(own_code_position(&arena, (uintptr_t)code, &path, &offset));
	TRY(program_set_add(&plan->programs, path, &timed.program));
	elf_file_address_of(timed.program->file, offset, &address);
	TRY(program_function_at(timed.program, address, &timed.function));
	return is_timed(plan, timed.program, address) ? NULL : add_function(plan, timed);
}

struct slot_counts {
	size_t values, texts[TEXT_KINDS];
};

/* The values that a site fetches. Any function that returns there reads the same register. */
static const struct probe_value *values_at(const struct timing_plan *plan,
					   const struct timing_site *site, size_t *count)
{
	const struct probe_value *result = NULL;

	if (site->entered != NO_FUNCTION) {
		*count = MIN(plan->functions.items[site->entered].arguments.count, VALUE_SLOTS);
		return plan->functions.items[site->entered].arguments.items;
	}
	VEC_FOREACH(role, &site->exits) {
		const struct probe_value *candidate = &plan->functions.items[role->function].result;

		if (candidate->fetch && (!result || candidate->text_fetch))
			result = candidate;
	}
	*count = result != NULL;
	return result;
}

static void count_slots(const struct timing_plan *plan, const struct timing_site *site,
			struct slot_counts *most)
{
	size_t count, texts[TEXT_KINDS] = {0};
	const struct probe_value *values = values_at(plan, site, &count);

	for (size_t i = 0; i < count; i++)
		texts[values[i].fetch_is_length] += values[i].text_fetch != NULL;
	most->values = MAX(most->values, count);
	for (size_t kind = 0; kind < TEXT_KINDS; kind++)
		most->texts[kind] = MAX(most->texts[kind], texts[kind]);
}

static void write_text(struct out *out, enum text_kind kind, size_t used[TEXT_KINDS],
		       const char *fetch)
{
	if (kind == TEXT_ENDED)
		out_printf(out, " t%zu=%s:string", used[kind]++, fetch);
	else
		out_printf(out, " c%zu=%s:u8[%d]", used[kind]++, fetch, COUNTED_TEXT_LIMIT);
}

/* All the probes of an event must have the same fields, so some are filled with constants. */
static struct tacho_error *write_fields(const struct timing_plan *plan,
					const struct timing_site *site, struct slot_counts slots,
					struct out *out)
{
	const struct calling_convention *convention = site->program->convention;
	const char *goroutine = convention_register(convention, convention->goroutine);
	size_t count, texts[TEXT_KINDS] = {0};
	const struct probe_value *values = values_at(plan, site, &count);
	bool is_go;

	TRY(has_goroutine(site->program, site->address, &is_go));
	out_printf(out, "site=\\%td:u32 depth=%%sp:u64 caller=%s:u64 ", site - plan->sites.items,
		   convention->return_address);
	if (is_go)
		out_printf(out, "owner=%%%s:u64 top=" GO_STACK_TOP "(%%%s):u64", goroutine,
			   goroutine);
	else
		out_text(out, "owner=\\0:u64 top=\\0:u64");
	for (size_t i = 0; i < slots.values; i++)
		out_printf(out, " v%zu=%s:u64", i,
			   i < count && values[i].fetch ? values[i].fetch : "\\0");
	for (size_t i = 0; i < count; i++)
		if (values[i].text_fetch)
			write_text(out, values[i].fetch_is_length, texts, values[i].text_fetch);
	while (texts[TEXT_ENDED] < slots.texts[TEXT_ENDED])
		write_text(out, TEXT_ENDED, texts, "\\\"-\"");
	while (texts[TEXT_COUNTED] < slots.texts[TEXT_COUNTED])
		write_text(out, TEXT_COUNTED, texts, "+0(%sp)");
	return NULL;
}

struct tacho_error *timing_plan_define(struct timing_plan *plan,
				       const struct passing_probes *probes)
{
	struct slot_counts entries = {0}, exits = {0};
	AUTO_OUT struct out fields = OUT_MEMORY;

	VEC_FOREACH(site, &plan->sites)
		count_slots(plan, site, site->entered != NO_FUNCTION ? &entries : &exits);
	VEC_FOREACH(site, &plan->sites) {
		bool is_entry = site->entered != NO_FUNCTION;
		struct defined_probe probe = {.group = probes->group,
					      .name = is_entry ? ENTRY_EVENT : EXIT_EVENT};

		fields.length = 0;
		TRY(write_fields(plan, site, is_entry ? entries : exits, &fields));
		probe.arguments = out_string(&fields);
		TRY(out_flush(&fields));
		TRY(program_place(site->program, site->address, 0, &probe.place));
		TRY(probe_define(probes->machine, &probe));
	}
	return NULL;
}
