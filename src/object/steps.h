/* Machine code as steps, for following values through it. */
#pragma once

#include "arch/step.h"
#include "object/disassemble.h"

/* Appends steps that cover every byte, or none unless the code is for x86-64 or arm64. */
MUST_CHECK struct tacho_error *steps_decode(const struct object_code *code, step_vec *steps);
MUST_CHECK struct tacho_error *steps_decode_x86_64(const struct object_code *code, step_vec *steps);
