#include "runtime/python/plumbing.h"

#include "base/text.h"

bool python_is_evaluator(const char *name)
{
	return text_starts_with(name, "_PyEval_EvalFrameDefault");
}

bool python_is_plumbing(const char *name)
{
	static const char *const starts[] = {
		"Py",       "_Py",      "py",           "_TAIL_CALL_", "slot_",
		"wrap",     "method_",  "cfunction_",   "function_",   "type_call",
		"object_",  "binary_",  "ternary_op",   "call_",       "do_call",
		"gen_",     "run_",     "builtin_exec", "builtin___",  "import_",
		"take_gil", "drop_gil", "eval_frame_",  "_start"};
	static const char *const parts[] = {"vectorcall", "dealloc", "@plt"};

	for (size_t i = 0; i < ARRAY_SIZE(starts); i++)
		if (text_starts_with(name, starts[i]))
			return true;
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		if (strstr(name, parts[i]))
			return true;
	return false;
}

/* Its other locks are semaphores. take_gil itself has no name in a stripped build. */
bool python_waits_for_gil(const char *name)
{
	return strstr(name, "pthread_cond_timedwait") || strstr(name, "pthread_cond_wait");
}
