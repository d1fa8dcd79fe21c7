/* Samples with a copy of the stack, written anew. The caller ends each record. */
#pragma once

#include "base/out.h"
#include "perfdata/format/record.h"
#include "unwind/unwind.h"

/* Of the user registers, it keeps those of the mask. */
struct event_attr attr_with_call_chains(struct event_attr attr, uint64_t kept_registers);
/* With the unwound stack in place of the copy, as that attribute says. */
void encode_with_call_chain(struct out *out, const struct record *record,
			    const struct sample *sample, const struct unwound_stack *stack,
			    uint64_t kept_registers);
/* With the unwound stack as the bytes of the copy, which leaves the sample's layout as it was. */
void encode_unwound(struct out *out, const struct record *record, const struct sample *sample,
		    const struct unwound_stack *stack);
bool sample_is_unwound(const struct perf_event_header *header);
void decode_unwound(const struct sample *sample, struct unwound_stack *stack);
/* Without the room that the copy left unused. If there is none, writes nothing and returns false.
 */
bool encode_without_room(struct out *out, const struct record *record, const struct sample *sample);
