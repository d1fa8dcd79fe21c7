#include "check.h"

#include "base/text.h"
#include "runtime/runtime.h"
#include "symbol/name_outline.h"
#include "symbol/short_names.h"

static void add(struct short_names *names, const char *whole)
{
	assert_ok(short_names_add(names, whole, &(const struct short_name *){0}));
}

TEST(each_language_keeps_what_is_no_argument)
{
	static const char *const cases[][2] = {
		{"work<double>(unsigned long)", "work<double>(unsigned long)"},
		{"void ns::run<std::pair<int, long> >(std::pair<int, long>&) const",
		 "ns::run<...>(...) const"},
		{"std::ostream& std::operator<< <std::char_traits<char> >(std::ostream&, char)",
		 "std::operator<< <...>(...)"},
		{"(anonymous namespace)::Pool<long>::operator->() const",
		 "(anonymous namespace)::Pool<...>::operator->() const"},
		{"non-virtual thunk to Shape::draw<float>(Canvas&)",
		 "non-virtual thunk to Shape::draw<...>(...)"},
		{"main::{lambda(long, long)#2}::operator()(long, long) const",
		 "main::{lambda(...)#2}::operator()(...) const"},
		{"<alloc::vec::Vec<fn() -> u8, A> as core::ops::Drop>::drop",
		 "<alloc::vec::Vec<...> as core::ops::Drop>::drop"},
		{"example.com/a/long/module/path.(*Server).Serve",
		 "example.com/a/long/module/path.(*Server).Serve"},
		{"java.util.HashMap.<init>(java.util.Map, float)", "java.util.HashMap.<init>(...)"},
		{"get size (/srv/a b/app.js:4:15)", "get size (app.js:4)"},
		{"f (/x/serde/src/lib.rs:9)", "f (serde/src/lib.rs:9)"},
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		AUTO(short_names_free) struct short_names names = {0};

		add(&names, cases[i][0]);
		assert_string_equal(short_names_find(&names, cases[i][0]), cases[i][1]);
		assert_true(name_stands_for(cases[i][1], cases[i][0]));
		assert_false(name_stands_for(cases[i][1], cases[(i + 1) % ARRAY_SIZE(cases)][0]));
	}
}

static void print_type(struct out *out, uint64_t *seed, int depth)
{
	static const char *const types[] = {"a", "ab", "long", "list", "map"};
	uint64_t choice = next_random(seed) % (depth ? ARRAY_SIZE(types) : 3);

	out_text(out, types[choice]);
	for (uint64_t i = 3; i <= choice; i++) {
		out_text(out, i == 3 ? "<" : ", ");
		print_type(out, seed, depth - 1);
		out_text(out, i == choice ? ">" : "");
	}
}

TEST(different_names_stay_different_and_can_be_typed)
{
	static const char *const places[] = {"", " (/a/x.cc:1:2)", " (/a/x.cc:1:3)",
					     " (/b/a/x.cc:1:2)", " (/b/x.cc:1:2)"};
	AUTO(short_names_free) struct short_names names = {0};
	AUTO(interner_free) struct interner wholes = {0};
	AUTO(interner_free) struct interner shorts = {0};
	uint64_t seed = 1;
	uint32_t id;

	for (int i = 0; i < 600; i++) {
		AUTO_OUT struct out name = OUT_MEMORY;

		out_printf(&name, "%s a_namespace_with_a_long_name::function%d<",
			   i % 7 ? "void" : "int", i % 20);
		print_type(&name, &seed, 3);
		out_text(&name, ">(");
		print_type(&name, &seed, 1);
		out_printf(&name, ")%s", places[next_random(&seed) % ARRAY_SIZE(places)]);
		assert_ok(intern_string(&wholes, out_string(&name), &id));
		add(&names, out_string(&name));
	}
	VEC_FOREACH(whole, &wholes.keys) {
		const char *text = short_names_find(&names, whole->bytes);

		assert_ok(intern_string(&shorts, text, &id));
		assert_true(strlen(text) <= whole->size + 16 &&
			    name_stands_for(text, whole->bytes));
	}
	assert_int_equal(shorts.keys.count, wholes.keys.count);
}

TEST(generated_code_is_spelt_as_its_language_has_it)
{
	static const char *const cases[][3] = {
		{"JS:*get size /a b/app.js:4:15", "get size", "/a b/app.js"},
		{"LazyCompile:~ file:///app.mjs:4", "(anonymous)", "/app.mjs"},
		{"JS:+'emit node:events:4:44", "emit", "node:events"},
		{"JS:sum-3-turbofan", "sum-3", ""},
		{"long[] a.B$$Lambda$1/0x00007f2fe8000a08.run(int, a.C)",
		 "a.B$$Lambda$1.run(int, a.C)", ""},
		{"Ljava/util/HashMap;::get", "java.util.HashMap.get", ""},
		{"Builtin:ArrayMap", "", ""},
		{"StackOverflowError throw_exception", "", ""},
	};
	AUTO(arena_free) struct arena arena = {0};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct code_spelling spelling;

		assert_ok(runtime_spell(cases[i][0], &arena, &spelling));
		assert_string_equal(spelling.function ?: "", cases[i][1]);
		assert_string_equal(spelling.file ?: "", cases[i][2]);
		assert_int_equal(spelling.line, spelling.file ? 4 : 0);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_language_keeps_what_is_no_argument),
		cmocka_unit_test(different_names_stay_different_and_can_be_typed),
		cmocka_unit_test(generated_code_is_spelt_as_its_language_has_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
