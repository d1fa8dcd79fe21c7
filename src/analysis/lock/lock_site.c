#include "analysis/lock/lock_site.h"

#include "analysis/why/own_code.h"
#include "base/text.h"

#define PARTS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* The flags of lock:contention_begin. */
enum { LCB_SPIN = 1, LCB_READ = 2, LCB_WRITE = 4, LCB_RT = 8, LCB_PERCPU = 16, LCB_MUTEX = 32 };

static const struct {
	const char *name;
	uint64_t flags;
} kernel_types[] = {
	{"semaphore", 0},
	{"spinlock", LCB_SPIN},
	{"rwlock:R", LCB_SPIN | LCB_READ},
	{"rwlock:W", LCB_SPIN | LCB_WRITE},
	{"rwsem:R", LCB_READ},
	{"rwsem:W", LCB_WRITE},
	{"rt-mutex", LCB_RT},
	{"rwlock-rt:R", LCB_RT | LCB_READ},
	{"rwlock-rt:W", LCB_RT | LCB_WRITE},
	{"pcpu-sem:R", LCB_PERCPU | LCB_READ},
	{"pcpu-sem:W", LCB_PERCPU | LCB_WRITE},
	{"mutex", LCB_MUTEX},
	{"unknown", UINT64_MAX},
};

/* The innermost function of the library whose name has one of the parts gives the type. */
static const struct {
	const char *name;
	bool is_signal;
	const char *const *parts;
} futex_types[] = {
	{"user:mutex", false, PARTS("lll_lock", "mutex_cond_lock", "lock_pi", "runtime.lock")},
	{"user:cond", true,
	 PARTS("_cond_", "cnd_", "condition_variable", "Condvar", "condvar", "park", "future",
	       "atomic_wait", "notesleep", "notetsleep")},
	{"user:join", true, PARTS("join")},
	{"user:barrier", true, PARTS("barrier", "Barrier", "gomp_")},
	{"user:rw:R", false, PARTS("rdlock", "read_contended", "lock_shared")},
	{"user:rw:W", false, PARTS("wrlock", "write_contended")},
	{"user:sem", false, PARTS("sem_")},
	{"user:once", false, PARTS("once", "Once", "guard_acquire")},
	{NULL, false, PARTS("mutex", "Mutex", "mtx_")},
};

static const char plain_futex[] = "futex";

/* How the names of the kernel's locking and tracing functions begin, after any underscores. */
static const char *const *const lock_functions = PARTS(
	"raw_spin_", "raw_read_", "raw_write_", "do_raw_", "queued_", "native_queued_",
	"pv_queued_", "pv_native_", "spin_lock", "rwsem_", "down", "up_read", "up_write", "mutex_",
	"ww_mutex_", "rt_mutex_", "rt_spin_", "rt_read_", "rt_write_", "rtlock_", "rwbase_",
	"percpu_down_", "percpu_rwsem_", "osq_", "mmap_read_lock", "mmap_write_lock",
	"lock_mm_and_find_vma", "perf_trace_", "trace_contention", "traceiter_");

static bool is_lock_function(const char *name)
{
	for (const char *const *start = lock_functions; name && *start; start++)
		if (text_starts_with(name + strspn(name, "_"), *start))
			return true;
	return false;
}

uint32_t kernel_lock_caller(const struct frames *frames, const uint32_t *stack, size_t depth,
			    size_t skip)
{
	if (skip)
		return skip < depth ? stack[skip] : NO_FRAME;
	for (size_t i = 0; i < depth; i++) {
		const struct function *function = frame_function(frames, stack[i]);

		if (function->kind != FRAME_INLINED && !is_lock_function(function->name))
			return stack[i];
	}
	return NO_FRAME;
}

static const char *futex_type_of(const char *function)
{
	for (size_t i = 0; function && i < ARRAY_SIZE(futex_types); i++)
		for (const char *const *part = futex_types[i].parts; *part; part++)
			if (strstr(function, *part))
				return futex_types[futex_types[i].name ? i : 0].name;
	return plain_futex;
}

struct tacho_error *futex_site(struct frames *frames, const uint32_t *stack, size_t depth,
			       struct lock_site *site)
{
	*site = (struct lock_site){.caller = NO_FRAME, .futex_type = plain_futex};
	for (size_t i = 0; i < depth && site->caller == NO_FRAME; i++) {
		bool is_own;

		if (function_is_kernel(frame_function(frames, stack[i])))
			continue;
		TRY(frame_is_own(frames, stack[i], &is_own));
		if (is_own)
			site->caller = stack[i];
		else if (site->futex_type == plain_futex)
			site->futex_type = futex_type_of(frame_function(frames, stack[i])->name);
	}
	return NULL;
}

const char *kernel_lock_type(uint64_t flags)
{
	size_t i = 0;

	/* A mutex's waiter spins before it sleeps. */
	flags = flags & LCB_MUTEX ? LCB_MUTEX : flags;
	while (i + 1 < ARRAY_SIZE(kernel_types) && kernel_types[i].flags != flags)
		i++;
	return kernel_types[i].name;
}

const char *lock_type_at(size_t index)
{
	if (index < ARRAY_SIZE(kernel_types))
		return kernel_types[index].name;
	index -= ARRAY_SIZE(kernel_types);
	if (index >= ARRAY_SIZE(futex_types))
		return NULL;
	return futex_types[index].name ? futex_types[index].name : plain_futex;
}

bool lock_type_is_signal(const char *type)
{
	for (size_t i = 0; i < ARRAY_SIZE(futex_types); i++)
		if (futex_types[i].name == type)
			return futex_types[i].is_signal;
	return false;
}

bool lock_type_matches(const char *type, const char *word)
{
	bool is_user = type == plain_futex || text_starts_with(type, "user:");

	if (text_equal(word, "user") || text_equal(word, "kernel"))
		return is_user == text_equal(word, "user");
	const char *found = strstr(type, word), *end = found ? found + strlen(word) : NULL;

	return found && (found == type || found[-1] == ':') && (!*end || *end == ':');
}

bool is_lock_type_word(const char *word)
{
	for (size_t i = 0; lock_type_at(i); i++)
		if (lock_type_matches(lock_type_at(i), word))
			return true;
	return false;
}
