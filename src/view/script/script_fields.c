#include "view/script/script_fields.h"

#include "base/nearest.h"
#include "base/text.h"

static const struct {
	const char *name;
	uint64_t needs; /* any of these sample bits; 0: nothing */
	const char *attribute, *record_flag;
} fields[FIELD_COUNT] = {
	[FIELD_COMM] = {"comm"},
	[FIELD_PID] = {"pid", PERF_SAMPLE_TID, "TID"},
	[FIELD_TID] = {"tid", PERF_SAMPLE_TID, "TID"},
	[FIELD_CPU] = {"cpu", PERF_SAMPLE_CPU, "CPU", "--sample-cpu"},
	[FIELD_MISC] = {"misc"},
	[FIELD_TOD] = {"tod", PERF_SAMPLE_TIME, "TIME", "-k monotonic"},
	[FIELD_TIME] = {"time", PERF_SAMPLE_TIME, "TIME", "-T"},
	[FIELD_PERIOD] = {"period"},
	[FIELD_EVENT] = {"event"},
	[FIELD_TRACE] = {"trace"},
	[FIELD_ADDR] = {"addr", PERF_SAMPLE_ADDR, "ADDR", "-d"},
	[FIELD_DATA_SRC] = {"data_src", PERF_SAMPLE_DATA_SRC, "DATA_SRC", "-d"},
	[FIELD_WEIGHT] = {"weight", PERF_SAMPLE_WEIGHT_TYPE, "WEIGHT", "-W"},
	[FIELD_INS_LAT] = {"ins_lat", PERF_SAMPLE_WEIGHT_STRUCT, "WEIGHT_STRUCT", "-W"},
	[FIELD_RETIRE_LAT] = {"retire_lat", PERF_SAMPLE_WEIGHT_STRUCT, "WEIGHT_STRUCT", "-W"},
	[FIELD_CGROUP] = {"cgroup", PERF_SAMPLE_CGROUP, "CGROUP", "--all-cgroups"},
	[FIELD_IP] = {"ip", PERF_SAMPLE_IP | PERF_SAMPLE_CALLCHAIN, "IP"},
	[FIELD_SYM] = {"sym"},
	[FIELD_SYMOFF] = {"symoff"},
	[FIELD_DSO] = {"dso"},
	[FIELD_DSOFF] = {"dsoff"},
	[FIELD_SRCLINE] = {"srcline"},
	[FIELD_IREGS] = {"iregs", PERF_SAMPLE_REGS_INTR, "IREGS", "-I"},
	[FIELD_UREGS] = {"uregs", PERF_SAMPLE_REGS_USER, "UREGS", "--user-regs"},
	[FIELD_BRSTACK] = {"brstack", PERF_SAMPLE_BRANCH_STACK, "BRSTACK", "-b"},
	[FIELD_BRSTACKSYM] = {"brstacksym", PERF_SAMPLE_BRANCH_STACK, "BRSTACK", "-b"},
	[FIELD_BRSTACKOFF] = {"brstackoff", PERF_SAMPLE_BRANCH_STACK, "BRSTACK", "-b"},
	[FIELD_PHYS_ADDR] = {"phys_addr", PERF_SAMPLE_PHYS_ADDR, "PHYS_ADDR", "--phys-data"},
	[FIELD_DATA_PAGE_SIZE] = {"data_page_size", PERF_SAMPLE_DATA_PAGE_SIZE, "DATA_PAGE_SIZE",
				  "--data-page-size"},
	[FIELD_CODE_PAGE_SIZE] = {"code_page_size", PERF_SAMPLE_CODE_PAGE_SIZE, "CODE_PAGE_SIZE",
				  "--code-page-size"},
	[FIELD_METRIC] = {"metric"},
	[FIELD_INSNLEN] = {"insnlen", PERF_SAMPLE_IP, "IP"},
	[FIELD_INSN] = {"insn", PERF_SAMPLE_IP, "IP"},
	[FIELD_DISASM] = {"disasm", PERF_SAMPLE_IP, "IP"},
};

#define HEADER_FIELDS \
	(FIELD_BIT(COMM) | FIELD_BIT(TID) | FIELD_BIT(CPU) | FIELD_BIT(TIME) | FIELD_BIT(EVENT))
#define PLACE_FIELDS (FIELD_BIT(IP) | FIELD_BIT(SYM) | FIELD_BIT(SYMOFF) | FIELD_BIT(DSO))
#define MEMORY_FIELDS                                                                     \
	(FIELD_BIT(ADDR) | FIELD_BIT(DATA_SRC) | FIELD_BIT(WEIGHT) | FIELD_BIT(INS_LAT) | \
	 FIELD_BIT(RETIRE_LAT) | FIELD_BIT(PHYS_ADDR) | FIELD_BIT(DATA_PAGE_SIZE) |       \
	 FIELD_BIT(CODE_PAGE_SIZE))

static struct tacho_error *find_field(const char *name, uint64_t *bit)
{
	static const char *const perfs[] = {
		"bpf-output",     "brcntr",     "brstackdisasm", "brstackinsn",
		"brstackinsnlen", "callindent", "flags",         "ipc",
		"machine_pid",    "srccode",    "synth",         "vcpu"};
	struct nearest nearest = {.wanted = name};

	for (size_t i = 0; i < ARRAY_SIZE(perfs); i++)
		if (text_equal(name, perfs[i]))
			return error_hint(error_new("tacho does not have perf's field '%s'", name),
					  HINT_LEFT_TO_PERF);

	for (size_t i = 0; i < FIELD_COUNT; i++) {
		*bit = UINT64_C(1) << i;
		if (text_equal_nocase(name, fields[i].name))
			return NULL;
		nearest_offer(&nearest, fields[i].name);
	}
	return nearest_hint(&nearest, error_new("there is no field '%s'", name),
			    "'tacho script --help' lists the fields");
}

static struct tacho_error *parse_choice(const char *text, struct field_choice *choice)
{
	AUTO(arena_free) struct arena arena = {0};
	AUTO_VEC string_vec names = {0};

	TRY(text_split(&arena, text, ",", &names));
	*choice =
		(struct field_choice){.replaces = !names.count || !strchr("+-", names.items[0][0])};
	VEC_FOREACH(name, &names) {
		uint64_t bit;

		TRY(find_field(*name + (**name == '+' || **name == '-'), &bit));
		*(**name == '-' ? &choice->removed : &choice->added) |= bit;
	}
	return NULL;
}

struct tacho_error *field_request_parse(struct field_request *request, const char *text)
{
	static const char *const types[] = {
		[PERF_TYPE_HARDWARE] = "hw:",      [PERF_TYPE_SOFTWARE] = "sw:",
		[PERF_TYPE_TRACEPOINT] = "trace:", [PERF_TYPE_HW_CACHE] = "cache:",
		[PERF_TYPE_RAW] = "raw:",          [PERF_TYPE_BREAKPOINT] = "break:"};
	const char *colon = strchr(text, ':');
	struct field_choice choice;
	bool applied = false;

	TRY(parse_choice(colon ? colon + 1 : text, &choice));
	if (!colon && !choice.added && !choice.removed)
		return error_new("it names no field");
	for (size_t type = 0; type < FIELD_EVENT_TYPES; type++) {
		struct field_choice *kept = &request->by_type[type];

		if (colon && (type >= ARRAY_SIZE(types) || !text_starts_with(text, types[type])))
			continue;
		applied = true;
		*kept = choice.replaces
				? choice
				: (struct field_choice){
					  .replaces = kept->replaces,
					  .added = (kept->added | choice.added) & ~choice.removed,
					  .removed =
						  (kept->removed | choice.removed) & ~choice.added};
	}
	return applied ? NULL
		       : error_hint(
				 error_new("'%.*s' is no type of event", (int)(colon - text), text),
				 "the types are hw, sw, trace, cache, raw and break");
}

static const struct field_choice *choice_for(const struct field_request *request,
					     const struct recorded_event *event)
{
	return &request->by_type[MIN(event->attr.type, FIELD_EVENT_TYPES - 1)];
}

static uint64_t available_fields(const struct recorded_event *event)
{
	uint64_t available = 0;

	for (size_t i = 0; i < FIELD_COUNT; i++)
		if (!fields[i].needs || event->attr.sample_type & fields[i].needs)
			available |= UINT64_C(1) << i;
	return event->attr.type == PERF_TYPE_TRACEPOINT ? available : available & ~FIELD_BIT(TRACE);
}

struct tacho_error *field_request_check(const struct field_request *request,
					const struct recording_info *info)
{
	uint64_t available = FIELD_BIT(TRACE);

	VEC_FOREACH(event, &info->events)
		available |= available_fields(*event);
	VEC_FOREACH(event, &info->events) {
		uint64_t asked = choice_for(request, *event)->added, missing = asked & ~available;

		if (asked & FIELD_BIT(TOD) && !info->wall_clock_ns)
			return error_hint(error_new("the recording does not tie its clock to the "
						    "time of day, so 'tod' cannot be printed"),
					  "record with -k monotonic");
		if (!missing)
			continue;
		/* Word for word as perf has it, since clients look for this text. */
		int field = __builtin_ctzll(missing);
		struct tacho_error *error =
			error_new("Samples for '%s' event do not have %s attribute set. Cannot "
				  "print '%s' field.",
				  (*event)->name, fields[field].attribute, fields[field].name);
		return fields[field].record_flag
			       ? error_hint(error, "record with %s", fields[field].record_flag)
			       : error;
	}
	return NULL;
}

static uint64_t default_fields(const struct event_attr *attr, bool with_stack)
{
	if (attr->type == PERF_TYPE_TRACEPOINT)
		return HEADER_FIELDS | FIELD_BIT(TRACE) | (with_stack ? PLACE_FIELDS : 0);
	bool of_memory = attr->type == PERF_TYPE_RAW || (attr->type > PERF_TYPE_BREAKPOINT &&
							 attr->sample_type & PERF_SAMPLE_DATA_SRC);
	return HEADER_FIELDS | FIELD_BIT(PERIOD) | PLACE_FIELDS | (of_memory ? MEMORY_FIELDS : 0);
}

uint64_t fields_of_event(const struct field_request *request, const struct recorded_event *event,
			 bool with_stack)
{
	const struct field_choice *choice = choice_for(request, event);
	uint64_t chosen = ((choice->replaces ? 0 : default_fields(&event->attr, with_stack)) |
			   choice->added) &
			  ~choice->removed;

	/* A name, an object or a line is that of some address, and the instruction's is the usual
	 * one. */
	if (choice->added & (FIELD_BIT(SYM) | FIELD_BIT(DSO) | FIELD_BIT(SRCLINE)) &&
	    !(chosen & (FIELD_BIT(ADDR) | FIELD_BIT(BRSTACK) | FIELD_BIT(BRSTACKSYM) |
			FIELD_BIT(BRSTACKOFF))))
		chosen |= FIELD_BIT(IP) & ~choice->removed;
	if (chosen & FIELD_BIT(DSOFF))
		chosen |= FIELD_BIT(DSO);
	return chosen & available_fields(event);
}
