/* What --kcore copies, from a folder that stands for /proc. */
#include "check.h"

#include "base/file.h"
#include "record/kernel_copy.h"

#include <fcntl.h>
#include <ftw.h>
#include <link.h>
#include <stdio.h>

#define TEXT UINT64_C(0xffffffff81000000)
#define MODULE (TEXT + 8 * MIB)

static void make_proc(void)
{
	static const char symbols[] =
		"ffffffff81000000 T _text\nffffffff81000100 t later\n"
		"ffffffff81400000 D data\nffffffff81800000 t part\t[module]\n";
	struct {
		ElfW(Ehdr) header;
		ElfW(Phdr) segment;
	} start = {
		{.e_phoff = sizeof(start.header), .e_phnum = 1},
		{.p_type = PT_LOAD, .p_offset = 4096, .p_vaddr = TEXT, .p_filesz = 8 * MIB + 16}};

	assert_ok(folder_make("proc", 0700));
	assert_ok(file_replace("proc/kallsyms", 0600, symbols, strlen(symbols)));
	assert_ok(file_replace("proc/kcore", 0600, &start, sizeof(start)));
	AUTO_CLOSE int fd = open("proc/kcore", O_WRONLY | O_CLOEXEC);

	require(pwrite(fd, "text", 4, 4096 + 0x100) == 4);
	require(pwrite(fd, "module's sixteen", 16, 4096 + 8 * MIB) == 16);
}

static void expect_code(int fd, size_t piece, uint64_t address, const char *code)
{
	ElfW(Phdr) segment;
	char bytes[32] = "";

	require(pread(fd, &segment, sizeof(segment),
		      (off_t)(sizeof(ElfW(Ehdr)) + piece * sizeof(segment))) == sizeof(segment));
	require(address - segment.p_vaddr + strlen(code) <= segment.p_filesz);
	require(pread(fd, bytes, strlen(code),
		      (off_t)(segment.p_offset + address - segment.p_vaddr)) > 0);
	assert_string_equal(bytes, code);
}

TEST(only_code_is_copied_and_a_file_of_that_name_stays)
{
	struct stat found;

	make_proc();
	assert_ok(file_replace("perf.data", 0600, "old", 3));
	assert_ok(kernel_copy_make("proc", "perf.data"));
	AUTO_CLOSE int fd = open("perf.data/kcore_dir/kcore", O_RDONLY | O_CLOEXEC);

	expect_code(fd, 0, TEXT + 0x100, "text");
	expect_code(fd, 1, MODULE, "module's sixteen");
	require(fstat(fd, &found) == 0 && found.st_size < 100000);
	require(stat("perf.data.old", &found) == 0 && found.st_size == 3);
	require(stat("perf.data/kcore_dir/kallsyms", &found) == 0 && found.st_size > 0);
}

static int remove_entry(const char *path, UNUSED const struct stat *status, UNUSED int kind,
			UNUSED struct FTW *place)
{
	return remove(path);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_code_is_copied_and_a_file_of_that_name_stays)};
	char folder[] = "/tmp/tacho-test-XXXXXX";

	if (!mkdtemp(folder) || chdir(folder) < 0)
		return 1;
	int failed = cmocka_run_group_tests(tests, NULL, NULL);

	return nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS) < 0 || failed;
}
