/* What an unwind table, or else the code itself, says about one address in a stack. */
#pragma once

#include "process/table.h"
#include "unwind/unwind_frame.h"

/* How to leave the code at an address. */
enum unwind_site_kind {
	SITE_NOT_CODE,
	SITE_TABLE,
	SITE_FRAME_POINTER,
	SITE_NO_FRAME,
	SITE_FRAME_HALF_MADE,
	SITE_NO_FRAME_RECORD,
	SITE_SIGNAL_RETURN,
	SITE_UNSEEN_VDSO,
	SITE_OUTERMOST,
};

struct unwind_site {
	uint64_t space_version, pc;
	const struct cfi_row *row;
	enum unwind_site_kind kind;
	bool interrupted;
	uint8_t word_size;
};

/* Sets `row` and `kind`, from `pc` and `interrupted`. Fails only for lack of memory. */
MUST_CHECK struct tacho_error *site_examine(struct process_table *table, const struct arch *arch,
					    struct address_space *space, struct unwind_site *site);

/* True if the return address is sure to be still in the link register. */
bool site_has_link_unsaved(const struct unwind_site *site);

/*
 * Until a function stores its link register in a frame record, which a leaf never does, frame
 * pointers lead past its caller. This says whether `link`, as seen at `pc`, follows a call in
 * another function. It does not once the function has made a call, or has reused the register.
 */
MUST_CHECK struct tacho_error *link_leads_to_caller(struct process_table *table,
						    const struct arch *arch,
						    struct address_space *space, uint64_t pc,
						    uint64_t link, bool *leads);
