#include "analysis/why/own_code.h"

#include "base/text.h"

static const char *const library_objects[] = {
	"libjvm.",  "libjava.", "libjli.",  "libnio.", "libnet.", "libnode.",   "libuv.",
	"libc.so",  "libc-",    "ld-linux", "ld-musl", "ld-2.",   "libpthread", "libstdc++",
	"libc++",   "libgcc_s", "libm.so",  "librt.",  "librt-",  "libdl.",     "libstd-",
	"libasan.", "libtsan.", "libgomp.", "[vdso]",  NULL};

/* For a library that is linked in, or made of templates. */
static const char *const library_names[] = {
	/* C and C++ */
	"__", "_IO_", "_dl_", "pthread_", "futex_", "lll_", "std::", "operator new",
	"operator delete",
	/* Rust */
	"core::", "alloc::", "<std::", "<core::", "<alloc::", "<&std::",
	/* Java and Node.js */
	"java.", "jdk.", "sun.", "Builtin:", "Builtins_", "v8::", "node::", "uv_",
	/* Go */
	"runtime.", "runtime/", "sync.", "syscall.", "internal/", "os.", "os/", "time.", "net.",
	"io.", "bufio.", NULL};

/* A static libc has some of its wrappers of system calls only under their public names. */
static const char *const wrappers[] = {
	"syscall",      "sleep",     "usleep",  "nanosleep", "clock_nanosleep", "read",  "write",
	"fsync",        "fdatasync", "poll",    "select",    "epoll_wait",      "recv",  "send",
	"accept",       "connect",   "waitpid", "wait4",     "sem_wait",        "flock", "pause",
	"start_thread", "clone",     "clone3",  "_start",    "_exit",           "exit",  NULL};

static const char *const library_sources[] = {
	"/include/c++/", "-linux-gnu/bits/", "/include/bits/", "/rustc/", "node:", NULL};

static bool has_part(const char *text, const char *part)
{
	return strstr(text, part);
}

static bool matches(const char *text, bool (*test)(const char *, const char *),
		    const char *const *patterns)
{
	for (; text && *patterns; patterns++)
		if (test(text, *patterns))
			return true;
	return false;
}

const char *function_without_type(const char *name)
{
	const char *start = name;
	int depth = 0;

	for (const char *at = name; at && *at && (depth || *at != '('); at++) {
		if (!depth && text_starts_with(at, "operator"))
			break;
		depth += (*at == '<') - (*at == '>');
		start = *at == ' ' && !depth ? at + 1 : start;
	}
	return start;
}

struct tacho_error *frame_is_own(struct frames *frames, uint32_t frame, bool *is_own)
{
	const struct function *function = frame_function(frames, frame);
	struct source_frame source;

	*is_own =
		!function_is_kernel(function) && (function->image || function->name) &&
		!(function->image &&
		  matches(function->image->short_name, text_starts_with, library_objects)) &&
		!matches(function_without_type(function->name), text_starts_with, library_names) &&
		!matches(function->name, text_equal, wrappers) &&
		!(function->name && strstr(function->name, " as core::ops::function::")) &&
		!(function->name && text_ends_with(function->name, "@plt"));
	if (!*is_own || function->kind != FRAME_INLINED || frames->detail != DETAIL_ADDRESS)
		return NULL;
	TRY(frame_source(frames, frame, &source));
	*is_own = !matches(source.file, has_part, library_sources);
	return NULL;
}
