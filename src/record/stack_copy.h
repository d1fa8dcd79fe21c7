/* Samples with a copy of the stack, written anew. The caller ends each record. */
#pragma once

#include "base/out.h"
#include "perfdata/format/record.h"
#include "unwind/unwind.h"

struct event_attr attr_with_call_chains(struct event_attr attr, bool keeps_registers);
/* With the unwound stack in place of the copy, as that attribute says. */
void encode_with_call_chain(struct out *out, const struct record *record,
			    const struct sample *sample, const struct unwound_stack *stack,
			    bool keeps_registers);
/* Without the room that the copy left unused. If there is none, writes nothing and returns false.
 */
bool encode_without_room(struct out *out, const struct record *record, const struct sample *sample);
