/* Which file a descriptor has, through dup, close, fork and exec, and from /proc. */
#include "check.h"

#include "analysis/syscall/proc_descriptors.h"
#include "base/text.h"

#include <arpa/inet.h>
#include <fcntl.h>

enum { PARENT = 10, CHILD = 11 };

static struct descriptor_table *table_of(struct descriptors *all, int32_t pid)
{
	struct descriptor_table *table;

	assert_ok(descriptors_of(all, pid, &table));
	return table;
}

static struct open_file *open_at(struct descriptor_table *table, int fd, const char *name,
				 enum on_exec on_exec, uint64_t time)
{
	AUTO(open_file_release_p) struct open_file *file = open_file_new(name, time);

	require(file);
	assert_ok(descriptor_set(table, fd, (struct descriptor){.file = file, .on_exec = on_exec},
				 time));
	return descriptor_find(table, fd)->file;
}

static const char *name_of(struct descriptor_table *table, int fd)
{
	const struct descriptor *slot = descriptor_find(table, fd);

	return open_file_name(slot ? slot->file : NULL, 0) ?: "unknown";
}

TEST(a_child_has_a_copy_which_exec_thins_out)
{
	AUTO(descriptors_free) struct descriptors all = {0};
	struct descriptor_table *parent = table_of(&all, PARENT);

	open_at(parent, 3, "kept", EXEC_KEEPS, 1);
	open_at(parent, 4, "closed", EXEC_CLOSES, 1);
	open_at(parent, 5, "during the fork", EXEC_KEEPS, 3);
	assert_ok(descriptors_fork(&all, PARENT, CHILD, 2));
	open_at(parent, 3, "later", EXEC_KEEPS, 4);
	descriptors_exit(&all, PARENT, 5);

	struct descriptor_table *child = table_of(&all, CHILD);
	assert_string_equal(name_of(child, 4), "closed");
	assert_string_equal(name_of(child, 5), "unknown");
	descriptor_table_exec(child, 6);
	assert_string_equal(name_of(child, 3), "kept");
	assert_string_equal(name_of(child, 4), "unknown");
}

TEST(a_name_from_proc_counts_only_if_the_descriptor_outlived_the_reading)
{
	for (uint64_t closed = 9; closed <= 11; closed++) {
		AUTO(descriptors_free) struct descriptors all = {0};
		struct descriptor_table *table = table_of(&all, PARENT);
		AUTO(open_file_release_p)
		struct open_file *file = open_file_share(open_at(table, 3, NULL, EXEC_KEEPS, 1));

		assert_ok(descriptors_propose(&all, file, "read at 10", 10));
		descriptors_reach(&all, 9);
		assert_null(file->name);
		descriptor_close(table, 3, closed);
		descriptors_reach(&all, 12);
		assert_int_equal(!!file->name, closed > 10);
	}
}

TEST(proc_names_files_and_peers)
{
	AUTO(descriptors_free) struct descriptors all = {0};
	AUTO_CLOSE int null = open("/dev/null", O_RDONLY | O_CLOEXEC);
	AUTO_CLOSE int udp = socket(AF_INET, SOCK_DGRAM, 0);
	struct sockaddr_in own = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
	socklen_t size = sizeof(own);

	require(udp >= 0 && bind(udp, &own, size) == 0 && getsockname(udp, &own, &size) == 0 &&
		connect(udp, &own, size) == 0);
	AUTO_FREE char *peer = text_format("UDP:[127.0.0.1:%d->127.0.0.1:%d]", ntohs(own.sin_port),
					   ntohs(own.sin_port));
	assert_ok(descriptors_list_process(&all, getpid(), true));
	struct descriptor_table *table = table_of(&all, getpid());
	assert_string_equal(name_of(table, null), "/dev/null");
	descriptor_table_exec(table, 1);
	assert_string_equal(name_of(table, null), "unknown");
	assert_string_equal(name_of(table, udp), peer);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_child_has_a_copy_which_exec_thins_out),
		cmocka_unit_test(
			a_name_from_proc_counts_only_if_the_descriptor_outlived_the_reading),
		cmocka_unit_test(proc_names_files_and_peers),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
