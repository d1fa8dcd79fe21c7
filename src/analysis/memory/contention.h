/* Cache lines that CPUs take from each other, and which threads touch which of their bytes. */
#pragma once

#include "analysis/memory/access_counts.h"
#include "debuginfo/variable.h"
#include "profile/memory/memory_place.h"
#include "symbol/symbolizer.h"

enum { STACK_UNKNOWN = -1 };

/* Everything about a sample but its data address and latency. It has no padding. */
struct accessor {
	uint64_t data_src;
	uint64_t owner;       /* of the memory: a process, a shared file or the kernel */
	uint64_t to_position; /* added to an address, it gives the place in the owner's memory */
	uint64_t thread_serial;
	uint64_t code_address;
	int32_t pid, tid, cpu;
	uint32_t comm_id, frame;
	int32_t stack;     /* in contention.stacks */
	uint64_t is_exact; /* the code is the access's own, and not a later instruction */
};

/* The samples that share a line, an offset, a physical address and an accessor. */
struct touch {
	uint32_t line, offset;
	const struct accessor *accessor;
	uint64_t physical_address;
	struct timed_count amount;
};

/* The touches at one offset that --coalesce does not tell apart. */
struct offset_row {
	const struct touch *touches;
	size_t touch_count;
	struct access_counts counts;
	bool truly_shared; /* these bytes are written, and more than one thread touches them */
	bool starts_datum; /* the row before is of other bytes */
	/* As "stats.rows[2].hits" or "table+0x18", or "head" outside any global; may be NULL. */
	const char *data;
	struct variable_part part; /* outside any global, it has only a type and a size */
};

enum sharing_verdict { FALSE_SHARING, TRUE_SHARING, PRIVATE_LINE, READ_ONLY_LINE, WRITER_UNSEEN };

struct contended_line {
	uint64_t address;        /* in the first process that met contention there */
	struct image *image;     /* may be NULL */
	uint64_t linked_address; /* of its start in the image */
	bool is_linked;
	/* The rest is set once every sample is in. */
	const struct touch *touches;
	size_t touch_count;
	struct access_counts counts;
	enum sharing_verdict verdict;
	uint64_t transfers;      /* of the ranking set */
	uint64_t true_transfers; /* of every kind, in rows that are truly shared */
	const char *symbol;      /* the variables that are touched in it; may be NULL */
	const char *type;        /* without one, the type that all its named rows have; or NULL */
	VEC(struct offset_row) rows;
};

enum { BY_PID = 1, BY_TID = 2, BY_CODE = 4, BY_OBJECT = 8 };

struct contention_options {
	unsigned transfers; /* the set that ranks the lines */
	unsigned coalesce;  /* BY_ bits */
	bool double_lines;
	bool shows_all;
	bool stacks;
};

/* A sample that met no contention itself, though its line may. */
struct quiet_sample {
	uint64_t address, physical_address;
	uint32_t accessor, latency;
};

struct accessor_total {
	struct timed_count amount;
	bool is_access, is_contended;
};

/* All zeros can be freed. */
struct contention {
	struct stream *stream;
	struct contention_options options;
	unsigned line_size;
	struct map node_by_cpu;

	/* Set once every sample is in. */
	struct access_counts total, on_contended_lines;
	VEC(struct contended_line) lines; /* the most contended first */
	size_t shown_lines;               /* only these have rows and a verdict */
	uint64_t without_address;
	uint64_t transfers; /* of the ranking set */

	struct interner accessors, stacks, line_keys, touch_keys;
	VEC(struct accessor_total) accessor_totals;
	VEC(struct touch) touches;
	VEC(struct quiet_sample) quiet_samples;
	struct map owner_by_thread;
	struct arena texts;
};

/* Reads the whole stream, which must outlive the result. */
MUST_CHECK struct tacho_error *contention_load(struct contention *contention, struct stream *stream,
					       const struct contention_options *options);
void contention_free(struct contention *contention);

/* Orders by line and offset, and gives 0 for touches of one row. */
int touch_compare(const struct contention *contention, const struct touch *a,
		  const struct touch *b);

/* Gives a line, which has its touches and counts, its rows and verdict. */
MUST_CHECK struct tacho_error *contended_line_analyse(struct contention *contention,
						      struct contended_line *line);

/* Intel samples a locked read-modify-write as a load. */
bool touch_writes(const struct touch *touch);

/* As "false sharing". */
const char *verdict_name(enum sharing_verdict verdict);

enum touch_trait {
	TRAIT_THREAD,
	TRAIT_WRITER,
	TRAIT_READER,
	TRAIT_CPU,
	TRAIT_CPU_NODE,
	TRAIT_DATA_NODE,
	TRAIT_PHYSICAL_LINE
};

/* False where the recording does not say. */
bool touch_trait(const struct contention *contention, const struct touch *touch,
		 enum touch_trait trait, uint64_t *value);

/* Sets `values` to the distinct known values of a trait, in order. */
MUST_CHECK struct tacho_error *touches_distinct(const struct contention *contention,
						const struct touch *touches, size_t count,
						enum touch_trait trait, u64_vec *values);
