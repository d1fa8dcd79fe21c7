/* Runtimes that tacho only recognises, to name the switch that each needs. */
#include "base/text.h"
#include "runtime/runtime.h"

static bool is_dotnet(const char *name)
{
	return is_versioned_name(name, "libcoreclr.so");
}

static bool is_ruby(const char *name)
{
	return is_versioned_name(name, "ruby") || text_starts_with(name, "libruby");
}

static bool is_php(const char *name)
{
	return is_versioned_name(name, "php") || is_versioned_name(name, "php-fpm") ||
	       is_versioned_name(name, "php-cgi") || text_starts_with(name, "libphp");
}

static bool is_erlang(const char *name)
{
	return is_versioned_name(name, "beam.smp");
}

static bool is_luajit(const char *name)
{
	return text_starts_with(name, "luajit") || text_starts_with(name, "libluajit");
}

const struct runtime dotnet_runtime = {
	.name = ".NET",
	.owns_file = is_dotnet,
	.to_get_frames = "run it with DOTNET_PerfMapEnabled=1 and DOTNET_EnableWriteXorExecute=0",
};

const struct runtime ruby_runtime = {
	.name = "Ruby",
	.owns_file = is_ruby,
	.interprets = true,
	.to_get_frames = "run Ruby 3.3 or later with --yjit --yjit-perf, which names the methods "
			 "that it compiles",
};

const struct runtime php_runtime = {
	.name = "PHP",
	.owns_file = is_php,
	.interprets = true,
	.to_get_frames = "run PHP 8 with -d opcache.enable_cli=1 -d opcache.jit_buffer_size=64M -d "
			 "opcache.jit=function -d opcache.jit_debug=16",
};

const struct runtime erlang_runtime = {
	.name = "Erlang",
	.owns_file = is_erlang,
	.to_get_frames = "run OTP 24 or later with ERL_FLAGS='+JPperf true'",
};

const struct runtime luajit_runtime = {
	.name = "LuaJIT",
	.owns_file = is_luajit,
	.interprets = true,
	.to_get_frames =
		"build it with XCFLAGS=-DLUAJIT_USE_PERFTOOLS, which names the traces that "
		"it compiles",
};
