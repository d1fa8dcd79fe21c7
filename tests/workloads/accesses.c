/*
 * Functions that reach known fields in the ways that compilers must spell out. It is never run. The
 * comment before each lists every member that it may be said to access; "?" marks one that need not
 * be found.
 */
#define KEPT __attribute__((noinline, used))

struct point {
	long x, y;
};

struct node {
	long key;
	struct node *next;
	struct point at;
	struct owner *owner;
};

struct owner {
	int id;
	char name[20];
	long counts[32];
	struct point corners[4];
	union {
		long number;
		struct node *node;
	} value;
	unsigned ready : 1, busy : 1;
	long last;
};

typedef struct {
	long size;
	long items[];
} bag;

struct triple {
	long a, b, c;
};

struct halves {
	long low[4], high[4];
};

struct owner the_owner;
struct triple triples[64];
volatile long sink;

/* Weak, so that its callers know nothing of it. */
__attribute__((weak)) void escape(void *pointer)
{
	__asm__ volatile("" : : "r"(pointer) : "memory");
}

KEPT struct node *find(void)
{
	struct node *found = 0;

	__asm__ volatile("" : "+r"(found));
	return found;
}

/* struct node: at.y */
KEPT long nested(struct node *node)
{
	return node->at.y;
}

/* struct node: next, owner; struct owner: last */
KEPT long chain(struct node *node)
{
	return node->next->next->owner->last;
}

/* struct node: key, next */
KEPT long walk(struct node *node)
{
	long sum = 0;

	for (; node; node = node->next)
		sum += *(volatile long *)&node->key;
	return sum;
}

/* struct owner: counts[], name[], corners[].y */
KEPT long indexed(struct owner *owner, long i, long j, long k)
{
	return owner->counts[i] + owner->name[j] + owner->corners[k].y;
}

/* struct triple: b */
KEPT void stride(struct triple *triple, long count)
{
#pragma GCC unroll 1
	for (long i = 0; i < count; i++)
		sink = triple[i].b;
}

/* struct triple: c */
KEPT long element(struct triple *triple, int i)
{
	return triple[i].c;
}

/* bag: size, items[] */
KEPT long flexible(bag *b, long i)
{
	return b->size + b->items[i];
}

/* struct owner: last; struct triple: b */
KEPT long globals(long i)
{
	return the_owner.last + triples[i].b;
}

/* struct owner: {ready|busy} */
KEPT long bits(struct owner *owner)
{
	return owner->busy;
}

/* struct owner: value.{number|node} */
KEPT long through_union(struct owner *owner)
{
	return ((struct triple *)owner->value.number)->b;
}

/* struct node: owner; struct owner: id */
KEPT long result(void)
{
	return find()->owner->id;
}

/* struct point: x, y */
KEPT long local(void)
{
	struct point point;

	escape(&point);
	sink = point.x; /* NOLINT: escape() may have set it */
	return point.y; /* NOLINT */
}

static inline __attribute__((always_inline)) long third(struct triple *triple)
{
	return triple->c;
}

/* struct triple: c */
KEPT long inlined(void *opaque)
{
	long c = third(opaque);

	escape(opaque);
	return c;
}

/* struct node: next, key */
KEPT long across_call(struct node *node)
{
	long *key = &node->next->key;

	escape(0);
	return *key;
}

/* none */
KEPT long either_type(struct point *point, struct triple *triple, int which)
{
	void *chosen = which ? (void *)point : (void *)triple;

	escape(0);
	return ((long *)chosen)[1];
}

/* none */
KEPT long either_array(struct halves *halves, int which, long i)
{
	void *chosen = which ? halves->low : halves->high;

	escape(0);
	return ((long *)chosen)[i];
}

/* none */
KEPT long outside(struct point *point)
{
	return ((long *)point)[3] + ((long *)point)[-1];
}

/* struct node: key, at.x, at.y, next, owner; struct triple: a, b */
KEPT void dispatch(struct node *node, struct triple *triple, unsigned which)
{
	void *opaque = node;

	switch (which) {
	case 0:
		sink = node->key;
		break;
	case 1:
		node->at.x = 1;
		break;
	case 2:
		node->at.y++;
		break;
	case 3:
		escape(node->next->owner);
		break;
	case 4:
		triple->a = 4;
		break;
	case 5:
		triple->b--;
		break;
	case 6:
		opaque = triple;
		sink = 6;
		/* fall through */
	case 7:
		*(volatile long *)((char *)opaque + 16) = 7;
		break;
	}
	sink = 0;
}

/* struct node: key, at.y */
KEPT void atomic(struct node *node)
{
	__atomic_fetch_add(&node->key, 1, __ATOMIC_SEQ_CST);
	__atomic_store_n(&node->at.y, 1, __ATOMIC_RELEASE);
}
