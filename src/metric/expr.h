/* perf's language of metric formulas: parsing, finding what a formula needs, and evaluating. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

enum { EXPR_LENGTH_LIMIT = 65536, EXPR_DEPTH_LIMIT = 1000 };

enum expr_kind {
	EXPR_NUMBER,
	/* Leaves, whose values come from the caller. */
	EXPR_NAME,         /* a constant, a metric or an event */
	EXPR_LITERAL,      /* #smt_on; the name is in lower case, without the # */
	EXPR_HAS_EVENT,    /* has_event(NAME) */
	EXPR_SOURCE_COUNT, /* source_count(NAME): how many PMUs' counts were added up */
	EXPR_AGGR_NR,      /* aggr_nr(NAME): how many CPUs' counts were added up */
	EXPR_CPUID,        /* strcmp_cpuid_str(NAME): see cpuid_matches() */
	/* Operators. */
	EXPR_NEGATE,
	EXPR_ADD,
	EXPR_SUBTRACT,
	EXPR_MULTIPLY,
	EXPR_DIVIDE,
	EXPR_MODULO,
	EXPR_LESS,
	EXPR_GREATER,
	EXPR_AND,
	EXPR_OR,
	EXPR_XOR,
	EXPR_MIN,
	EXPR_MAX,
	EXPR_RATIO, /* d_ratio(): 0 where the divisor is */
	EXPR_IF,    /* operands: the value if true, the condition, the value if false */
};

struct expr {
	enum expr_kind kind;
	const char *formula;  /* the whole text */
	size_t start, length; /* of this part in it */
	double number;
	/* A leaf's name in event syntax, without escapes: cpu@a\,cmask\=1@k is "cpu/a,cmask=1/k",
	 * and A.B@cmask\=1@ is "A.B/cmask=1/". */
	const char *name;
	const struct expr *operands[3];
	unsigned depth;
};

enum expr_status {
	EXPR_KNOWN,
	EXPR_PENDING,      /* not counted yet: what a resolver says of events while planning */
	EXPR_MISSING,      /* the machine lacks the event */
	EXPR_NOT_COUNTED,  /* the event never ran */
	EXPR_ZERO_DIVISOR, /* the culprit is the divisor */
	EXPR_UNDEFINED,    /* NaN in the formula, or a result too large for a number */
};

/* A number, or the reason why there is none. A known number is always finite. */
struct expr_value {
	enum expr_status status;
	double number;
	const struct expr *culprit; /* a resolver may leave it NULL, which means the leaf itself */
	double coverage; /* the least among the leaves that were used; a resolver gives 0 to 1 */
};

static inline struct expr_value expr_known(double number)
{
	return (struct expr_value){.number = number, .coverage = 1};
}

struct expr_resolver {
	struct expr_value (*value)(void *context, const struct expr *leaf);
	void *context;
};

typedef struct tacho_error *expr_visitor(void *context, const struct expr *leaf);

/* The tree points into `formula` and the arena. An error shows the place with a caret. */
MUST_CHECK struct tacho_error *expr_parse(struct arena *arena, const char *formula,
					  const struct expr **expr);

/* Asks only for the leaves that matter: not the other side of an `if`, nor x in `0 & x`. */
struct expr_value expr_evaluate(const struct expr *expr, const struct expr_resolver *resolver);

/*
 * Visits each leaf that evaluating may ask for, in the formula's order. Conditions go to `early`,
 * and one that it decides drops its own leaves and the other branch. With early NULL, visits all.
 */
MUST_CHECK struct tacho_error *expr_visit(const struct expr *expr,
					  const struct expr_resolver *early, expr_visitor *visit,
					  void *context);

/* Appends the column, and the formula with a caret under the part, to an error's message. */
MUST_CHECK struct tacho_error *expr_point_at(const struct expr *part, struct tacho_error *error);
