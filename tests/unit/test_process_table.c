#include "processes.h"

static struct processes all;

static int open_table(UNUSED void **state)
{
	processes_open(&all);
	return 0;
}

static int close_table(UNUSED void **state)
{
	processes_close(&all);
	return 0;
}

static void name_thread(int32_t pid, int32_t tid, const char *name, uint16_t misc)
{
	apply_record(&all, PERF_RECORD_COMM, misc, &(uint64_t){id_pair(pid, tid)}, sizeof(uint64_t),
		     name);
}

/* A FORK or an EXIT. The parent is its process's first thread. */
static void task(uint32_t type, int32_t pid, int32_t tid, int32_t parent)
{
	const uint64_t words[] = {id_pair(pid, parent), id_pair(tid, parent), 0};

	apply_record(&all, type, 0, words, sizeof(words), "");
}

static const char *mapped_at(int32_t pid, int32_t tid, uint64_t address)
{
	const struct mapping *mapping =
		address_space_find(thread_of(&all, pid, tid)->space, address);

	return mapping ? mapping->image->short_name : "nothing";
}

static void start_shell(void)
{
	name_thread(1, 1, "sh", PERF_RECORD_MISC_COMM_EXEC);
	map_code(&all, 1, 0x1000, 0x1000, 0, "/bin/sh");
}

TEST(a_child_gets_a_copy_of_the_mappings_and_a_thread_shares_them)
{
	start_shell();
	task(PERF_RECORD_FORK, 2, 2, 1);
	task(PERF_RECORD_FORK, 1, 3, 1);
	map_code(&all, 1, 0x5000, 0x1000, 0, "/lib/late.so");
	assert_string_equal(mapped_at(2, 2, 0x1000), "sh");
	assert_string_equal(mapped_at(2, 2, 0x5000), "nothing");
	assert_string_equal(mapped_at(1, 3, 0x5000), "late.so");
	assert_string_equal(mapped_at(1, 99, 0x5000), "late.so");
}

TEST(old_mappings_outlast_one_exec_but_not_two)
{
	start_shell();
	uint64_t serial = thread_of(&all, 1, 1)->serial;

	name_thread(1, 1, "env", PERF_RECORD_MISC_COMM_EXEC);
	map_code(&all, 1, 0x5000, 0x1000, 0, "/bin/env");
	assert_int_not_equal(thread_of(&all, 1, 1)->serial, serial);
	assert_string_equal(mapped_at(1, 1, 0x1000), "sh");
	name_thread(1, 1, "ls", PERF_RECORD_MISC_COMM_EXEC);
	assert_string_equal(mapped_at(1, 1, 0x1000), "nothing");
	assert_string_equal(mapped_at(1, 1, 0x5000), "env");
}

TEST(an_exited_thread_is_kept_until_many_more_have_exited)
{
	start_shell();
	task(PERF_RECORD_FORK, 2, 2, 1);
	task(PERF_RECORD_EXIT, 2, 2, 1);
	assert_true(thread_of(&all, 2, 2)->exited);
	assert_string_equal(mapped_at(-1, 2, 0x1000), "sh");
	assert_string_equal(mapped_at(2, 2, 0x1000), "sh");
	for (int32_t pid = 3; pid < 5000; pid++) {
		task(PERF_RECORD_FORK, pid, pid, 1);
		task(PERF_RECORD_EXIT, pid, pid, 1);
	}
	assert_string_equal(thread_of(&all, 2, 2)->comm, ":2");
	assert_string_equal(mapped_at(2, 2, 0x1000), "nothing");
	assert_string_equal(mapped_at(4999, 4999, 0x1000), "sh");
}

TEST(a_reused_pid_keeps_nothing_of_its_last_owner)
{
	start_shell();
	name_thread(2, 2, "old", 0);
	map_code(&all, 2, 0x5000, 0x1000, 0, "/bin/old");
	uint64_t serial = thread_of(&all, 2, 2)->serial;

	task(PERF_RECORD_EXIT, 2, 2, 1);
	task(PERF_RECORD_FORK, 2, 2, 1);
	assert_false(thread_of(&all, 2, 2)->exited);
	assert_int_not_equal(thread_of(&all, 2, 2)->serial, serial);
	assert_string_equal(thread_of(&all, 2, 2)->comm, "sh");
	assert_string_equal(mapped_at(2, 2, 0x5000), "nothing");
	assert_string_equal(mapped_at(2, 2, 0x1000), "sh");
}

TEST(each_address_belongs_to_the_last_mapping_that_covered_it)
{
	static const char *const paths[] = {"/a", "/b", "/c"};
	struct {
		const char *path;
		uint64_t offset;
	} expected[96] = {0};
	uint64_t seed = 1;

	for (size_t round = 0; round < 300; round++) {
		uint64_t start = next_random(&seed) % 80, length = next_random(&seed) % 16;
		uint64_t offset = next_random(&seed) % 1000;

		map_code(&all, 1, start, length, offset, paths[round % 3]);
		for (uint64_t i = 0; i < length; i++) {
			expected[start + i].path = paths[round % 3];
			expected[start + i].offset = offset + i;
		}
		for (uint64_t at = 0; at < ARRAY_SIZE(expected); at++) {
			const struct mapping *found =
				address_space_find(thread_of(&all, 1, 1)->space, at);

			require(!found == !expected[at].path);
			if (!found)
				continue;
			assert_string_equal(found->image->long_name, expected[at].path);
			assert_int_equal(at + found->to_position, expected[at].offset);
		}
	}
}

TEST(a_family_with_many_mappings_keeps_each_members_own)
{
	enum { MEMBERS = 4, ADDRESSES = 3000 };
	static uint64_t offsets[MEMBERS][ADDRESSES]; /* 0: nothing is mapped */
	uint64_t seed = 1;

	for (uint64_t round = 1; round <= 8000; round++) {
		int32_t member = (int32_t)(next_random(&seed) % MEMBERS);
		uint64_t length = 1 + next_random(&seed) % (round % 200 ? 3 : 900);
		uint64_t start = next_random(&seed) % (ADDRESSES - length);

		if (round % 301 == 0 && member) {
			task(PERF_RECORD_FORK, member + 1, member + 1, member);
			memcpy(offsets[member], offsets[member - 1], sizeof(offsets[0]));
		}
		map_code(&all, member + 1, start, length, round * ADDRESSES, "/a");
		for (uint64_t i = 0; i < length; i++)
			offsets[member][start + i] = round * ADDRESSES + i;
		for (uint64_t at = 0; round % 100 == 0 && at < ADDRESSES; at++) {
			const struct mapping *found = address_space_find(
				thread_of(&all, member + 1, member + 1)->space, at);

			assert_int_equal(found ? at + found->to_position : 0, offsets[member][at]);
		}
	}
}

TEST(generated_code_is_the_childs_own_until_it_calls_exec)
{
	map_code(&all, 1, 0x1000, 0x1000, 0, "//anon");
	task(PERF_RECORD_FORK, 2, 2, 1);
	assert_string_equal(mapped_at(1, 1, 0x1000), "[JIT] tid 1");
	assert_string_equal(mapped_at(2, 2, 0x1000), "[JIT] tid 2");
	assert_non_null(
		address_space_find(thread_of(&all, 2, 2)->space, 0x1000)->image->forked_from);
	name_thread(2, 2, "node", PERF_RECORD_MISC_COMM_EXEC);
	map_code(&all, 2, 0x1000, 0x1000, 0, "//anon");
	assert_null(address_space_find(thread_of(&all, 2, 2)->space, 0x1000)->image->forked_from);
}

TEST(a_thread_inherits_its_name_and_changes_only_its_own)
{
	start_shell();
	task(PERF_RECORD_FORK, 1, 2, 1);
	assert_ptr_equal(thread_of(&all, 1, 2)->comm, thread_of(&all, 1, 1)->comm);
	name_thread(1, 2, "worker", 0);
	assert_string_equal(process_table_name(all.table, thread_of(&all, 1, 2)->comm_id),
			    "worker");
	assert_string_equal(thread_of(&all, 1, 1)->comm, "sh");
	assert_string_equal(thread_of(&all, 0, 0)->comm, "swapper");
	assert_string_equal(thread_of(&all, 7, 7)->comm, ":7");
	task(PERF_RECORD_FORK, 8, 8, 7);
	assert_string_equal(thread_of(&all, 8, 8)->comm, ":8");
}

TEST(generated_code_and_modules_have_the_names_that_perf_gives_them)
{
	map_code(&all, 5, 0x1000, 0x1000, 0, "//anon");
	assert_string_equal(mapped_at(5, 5, 0x1000), "[JIT] tid 5");
	map_code(&all, -1, 0x10000, 0x10000, 0x10000, "[kernel.kallsyms]_text");
	map_code(&all, -1, 0x18000, 0x1000, 0, "/lib/modules/6.1/snd-pcm.ko.xz");
	assert_string_equal(process_table_find_kernel(all.table, 0x18000)->image->short_name,
			    "[snd_pcm]");
	assert_string_equal(process_table_find_kernel(all.table, 0x19000)->image->short_name,
			    "[kernel.kallsyms]");
	assert_null(process_table_find_kernel(all.table, 0x20000));
}

#define WITH_TABLE(test) cmocka_unit_test_setup_teardown(test, open_table, close_table)

int main(void)
{
	const struct CMUnitTest tests[] = {
		WITH_TABLE(a_child_gets_a_copy_of_the_mappings_and_a_thread_shares_them),
		WITH_TABLE(old_mappings_outlast_one_exec_but_not_two),
		WITH_TABLE(an_exited_thread_is_kept_until_many_more_have_exited),
		WITH_TABLE(a_reused_pid_keeps_nothing_of_its_last_owner),
		WITH_TABLE(each_address_belongs_to_the_last_mapping_that_covered_it),
		WITH_TABLE(a_family_with_many_mappings_keeps_each_members_own),
		WITH_TABLE(generated_code_is_the_childs_own_until_it_calls_exec),
		WITH_TABLE(a_thread_inherits_its_name_and_changes_only_its_own),
		WITH_TABLE(generated_code_and_modules_have_the_names_that_perf_gives_them),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
