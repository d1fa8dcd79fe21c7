/* A code object as a profiled process may have laid it out, and a stack that runs it. */
#include "fuzz.h"
#include "runtime/python/code_table.h"
#include "stream/interpreted.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	AUTO_FREE struct python_code_message *code = calloc(1, sizeof(*code));
	AUTO(python_code_table_free) struct python_code_table table = {0};
	AUTO(splicer_free) struct interpreter_splicer splicer = {0};
	AUTO_OUT struct out out = OUT_MEMORY;
	struct python_stack_message stack = {.count = 64};

	REQUIRE(code);
	size = MIN(size, sizeof(*code));
	memcpy(code, bytes, size);
	REQUIRE(succeeds(python_code_add(&table, code, size)));
	if (!table.functions.keys.count)
		return 0;
	python_code_encode_function(&table, 0, &out);
	REQUIRE(succeeds(splicer_add_record(&splicer, (const void *)out.bytes)));
	REQUIRE(splicer.functions.count == 1 && *splicer.functions.items->file);
	for (uint32_t i = 0; i < stack.count; i++)
		stack.frames[i] = (struct python_frame){.code = code->code,
							.instruction = (int32_t)(i * i) - 2};
	out.length = 0;
	python_code_encode_stack(&table, &stack, sizeof(stack), &out);
	const struct interpreted_stack *stored =
		interpreted_stack_in((const uint64_t *)out.bytes, out.length / sizeof(uint64_t));

	REQUIRE(stored && stored->count == stack.count);
	return 0;
}
