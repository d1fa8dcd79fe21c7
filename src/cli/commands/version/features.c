#include "cli/commands/version/features.h"

#include "base/text.h"

static const struct feature_of_build {
	const char *name, *macro;
	bool present;
} features[] = {
	{.name = "dwarf", .macro = "HAVE_LIBDW_SUPPORT", .present = true},
	{.name = "libelf", .macro = "HAVE_LIBELF_SUPPORT", .present = true},
	{.name = "libdw", .macro = "HAVE_LIBDW_SUPPORT", .present = true},
	{.name = "libdw-dwarf-unwind", .macro = "HAVE_LIBDW_SUPPORT", .present = true},
	{.name = "libcapstone", .macro = "HAVE_LIBCAPSTONE_SUPPORT", .present = true},
	{.name = "debuginfod", .macro = "HAVE_DEBUGINFOD_SUPPORT", .present = true},
	{.name = "libpfm4", .macro = "HAVE_LIBPFM", .present = true},
	{.name = "libtraceevent", .macro = "HAVE_LIBTRACEEVENT", .present = true},
	{.name = "zlib", .macro = "HAVE_ZLIB_SUPPORT", .present = true},
	{.name = "lzma", .macro = "HAVE_LZMA_SUPPORT", .present = true},
	{.name = "zstd", .macro = "HAVE_ZSTD_SUPPORT", .present = true},
	{.name = "aio", .macro = "HAVE_AIO_SUPPORT", .present = true},
	{.name = "bpf", .macro = "HAVE_LIBBPF_SUPPORT", .present = false},
	{.name = "libpython", .macro = "HAVE_LIBPYTHON_SUPPORT", .present = false},
	{.name = "libperl", .macro = "HAVE_LIBPERL_SUPPORT", .present = false},
	{.name = "dwarf_getlocations", .macro = "HAVE_LIBDW_SUPPORT", .present = true},
	{.name = "dwarf-unwind", .macro = "HAVE_DWARF_UNWIND_SUPPORT", .present = true},
	{.name = "bpf_skeletons", .macro = "HAVE_BPF_SKEL", .present = false},
	{.name = "libbfd", .macro = "HAVE_LIBBFD_SUPPORT", .present = false},
	{.name = "libLLVM", .macro = "HAVE_LIBLLVM_SUPPORT", .present = false},
	{.name = "libnuma", .macro = "HAVE_LIBNUMA_SUPPORT", .present = false},
	{.name = "libopencsd", .macro = "HAVE_CSTRACE_SUPPORT", .present = false},
	{.name = "libslang", .macro = "HAVE_SLANG_SUPPORT", .present = false},
	{.name = "libunwind", .macro = "HAVE_LIBUNWIND_SUPPORT", .present = false},
};

static void print_feature(struct out *out, const struct feature_of_build *feature)
{
	out_printf(out, "%22s: [ %s ]", feature->name, feature->present ? "on " : "OFF");
}

void print_features(struct out *out)
{
	for (size_t i = 0; i < ARRAY_SIZE(features); i++) {
		print_feature(out, &features[i]);
		out_char(out, '\n');
	}
}

struct tacho_error *check_feature(struct out *out, const char *name, bool *present)
{
	for (size_t i = 0; i < ARRAY_SIZE(features); i++) {
		if (!text_equal_nocase(name, features[i].name) &&
		    !text_equal_nocase(name, features[i].macro))
			continue;
		*present = features[i].present;
		if (out) {
			print_feature(out, &features[i]);
			out_printf(out, "  # %s\n", features[i].macro);
		}
		return NULL;
	}
	return error_hint(error_new("there is no feature '%s'", name),
			  "'tacho version --build-options' lists them");
}
