#include "event/synonyms.h"

#include "base/text.h"

static const char *const synonyms[][9] = {
	{"cycles", "cpu-cycles", "cpu_cycles", "cpu_clk_unhalted.thread",
	 "cpu_clk_unhalted.thread_p", "cpu_clk_unhalted.core", "cpu_clk_unhalted.core_p",
	 "ls_not_halted_cyc"},
	{"instructions", "inst_retired", "inst_retired.any", "inst_retired.any_p", "ex_ret_instr"},
	{"branches", "branch-instructions", "br_inst_retired.all_branches", "ex_ret_brn"},
	{"branch-misses", "br_misp_retired.all_branches", "ex_ret_brn_misp"},
	{"slots", "topdown.slots", "topdown.slots_p"},
	{"cpu-clock", "task-clock"},
};

const char *const *event_synonyms(const char *name)
{
	static const char *const none[] = {NULL};

	for (size_t row = 0; row < ARRAY_SIZE(synonyms); row++)
		for (const char *const *known = synonyms[row]; *known; known++)
			if (text_equal_nocase(*known, name))
				return synonyms[row];
	return none;
}
