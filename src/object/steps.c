#include "object/steps.h"

#include "object/scanner.h"

#include <elf.h>

struct tacho_error *steps_decode(const struct object_code *code, step_vec *steps)
{
	struct bytes bytes = {.start = code->bytes, .size = code->size};

	if (code->machine == EM_X86_64)
		return steps_decode_x86_64(code, steps);
	for (size_t at = 0; code->machine == EM_AARCH64 && at + 4 <= code->size; at += 4)
		TRY(VEC_PUSH(steps,
			     arm64_step((uint32_t)number_at(bytes, at, 4), code->address + at)));
	return NULL;
}
