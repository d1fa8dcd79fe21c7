#include "view/trace/call_text.h"

#include "analysis/syscall/effects.h"
#include "base/escape.h"
#include "base/text.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <netinet/in.h>
#include <netinet/tcp.h>

enum { SHOWN_DATA = 32, MAKES_FILE = O_CREAT | 020000000 };

static bool is_set(const struct syscall_argument *argument, const char *name)
{
	return argument->constants && text_equal(argument->constants->name, name);
}

static int futex_argument_count(uint64_t operation)
{
	switch ((int)operation & FUTEX_CMD_MASK) {
	case FUTEX_UNLOCK_PI:
	case FUTEX_TRYLOCK_PI:
		return 2;
	case FUTEX_WAKE:
		return 3;
	case FUTEX_WAIT:
	case FUTEX_LOCK_PI:
		return 4;
	default:
		return SYSCALL_ARGUMENTS;
	}
}

bool call_shows_argument(const struct trace_entry *call, int index)
{
	const struct syscall_argument *arguments = call->signature->arguments;
	int command = (int)call->arguments[1];

	if (!call_has_entry(call))
		return argument_has_text(&arguments[index]) && call->texts[arguments[index].slot];
	if (index < 2)
		return true;
	if (arguments[index].kind == ARGUMENT_MODE && is_set(&arguments[index - 1], "open"))
		return call->arguments[index - 1] & MAKES_FILE;
	if (is_set(&arguments[1], "fcntl"))
		return command != F_GETFD && command != F_GETFL && command != F_GETPIPE_SZ;
	return !is_set(&arguments[1], "futex") || index < futex_argument_count(call->arguments[1]);
}

static void write_hex(struct out *out, uint64_t value, const char *zero)
{
	out_text(out, value ? "0x" : zero);
	if (value)
		out_hex(out, value, 0);
}

/* As a C string. Characters beyond ASCII stay as they are where they are valid and printable. */
static void write_quoted(struct out *out, const struct entry_text *text, size_t limit)
{
	static const char named[] = "\"\\\n\t\r\v\f", letters[] = "\"\\ntrvf";
	size_t size = MIN(text->size, limit);

	out_char(out, '"');
	for (size_t i = 0; i < size; i++) {
		const char *at = text->bytes + i, *name;
		unsigned byte = (unsigned char)*at;
		size_t length = byte >= 0x80 ? utf8_length(at) : 0;

		if (byte >= ' ' && byte < 0x7f && byte != '"' && byte != '\\') {
			out_char(out, *at);
		} else if (length && i + length <= size &&
			   !(byte == 0xc2 && (unsigned char)at[1] < 0xa0)) {
			out_bytes(out, at, length);
			i += length - 1;
		} else if (byte && (name = strchr(named, *at))) {
			out_bytes(out, (char[]){'\\', letters[name - named]}, 2);
		} else {
			char digits[] = {(char)('0' + (byte >> 6)), (char)('0' + (byte >> 3 & 7)),
					 (char)('0' + (byte & 7))};
			size_t count =
				(i + 1 < size && at[1] >= '0' && at[1] <= '7') || byte >= 0100 ? 3
				: byte >= 010                                                  ? 2
											       : 1;

			out_char(out, '\\');
			out_bytes(out, digits + sizeof(digits) - count, count);
		}
	}
	out_text(out, text->is_cut || size < text->size ? "\"..." : "\"");
}

/* What some constants mean depends on an argument before them. NULL: nothing that has a name. */
static const struct constant_set *constants_of(const struct trace_entry *call, int index)
{
	const struct syscall_signature *signature = call->signature;
	const struct syscall_argument *argument = &signature->arguments[index];
	int first = (int)call->arguments[0], second = (int)call->arguments[1];
	const char *other = NULL;

	if (index != 2)
		return argument->constants;
	if (is_set(argument, "protocol"))
		return first == AF_INET || first == AF_INET6 ? argument->constants : NULL;
	if (is_set(argument, "sockopt"))
		other = second == SOL_SOCKET ? "sockopt" : second == SOL_TCP ? "tcpopt" : NULL;
	else if (is_set(&signature->arguments[1], "fcntl"))
		other = second == F_SETFD ? "descriptor" : second == F_SETFL ? "open" : NULL;
	else
		return argument->constants;
	return other ? constant_set_named(other, signature->arch) : NULL;
}

void call_write_argument(struct out *out, const struct trace_entry *call, int index)
{
	const struct syscall_argument *argument = &call->signature->arguments[index];
	const struct constant_set *constants = constants_of(call, index);
	uint64_t value = call->arguments[index];

	if (constants)
		constants_write(out, constants, (uint32_t)value);
	else if (argument_has_text(argument) && call->texts[argument->slot])
		write_quoted(out, call->texts[argument->slot],
			     argument->kind == ARGUMENT_DATA ? SHOWN_DATA : SIZE_MAX);
	else if (argument->kind == ARGUMENT_POINTER || argument_has_text(argument))
		write_hex(out, value, "NULL");
	else if (argument->kind == ARGUMENT_ULONG || argument->kind == ARGUMENT_UINT)
		out_u64(out, argument->kind == ARGUMENT_UINT ? (uint32_t)value : value, 0);
	else if (argument->kind == ARGUMENT_LONG_HEX || argument->kind == ARGUMENT_HEX)
		write_hex(out, argument->kind == ARGUMENT_HEX ? (uint32_t)value : value, "0");
	else if (argument->kind == ARGUMENT_FOLDER && (int)value == AT_FDCWD)
		out_text(out, "AT_FDCWD");
	else if (argument->kind == ARGUMENT_MODE)
		out_printf(out, "%#03o", (uint16_t)value);
	else if (argument->kind == ARGUMENT_SIGNAL)
		signal_write(out, (int)value);
	else
		out_i64(out, argument->kind == ARGUMENT_LONG ? (int64_t)value : (int)value, 0);
}

const char *call_argument_file(const struct trace_entry *call, int index)
{
	const struct syscall_argument *argument = &call->signature->arguments[index];

	return argument_has_file(argument)
		       ? open_file_name(call->files[argument->slot], call->start)
		       : NULL;
}

const char *call_result_file(const struct trace_entry *call)
{
	const struct syscall_effect *effect = call->signature->effect;

	return call->state == CALL_WHOLE && call->result >= 0 && effect &&
			       (effect->kind <= EFFECT_DUP_ONTO || effect->kind == EFFECT_FCNTL)
		       ? open_file_name(call->target, call->end)
		       : NULL;
}

static void write_file(struct out *out, const char *name)
{
	if (!name)
		return;
	out_char(out, '<');
	out_terminal_text(out, name, 0);
	out_char(out, '>');
}

void call_write_arguments(struct out *out, const struct trace_entry *call)
{
	bool is_first = true;

	for (int i = 0; i < call->signature->argument_count; i++) {
		if (!call_shows_argument(call, i))
			continue;
		if (!is_first)
			out_text(out, ", ");
		is_first = false;
		out_text(out, call->signature->arguments[i].name);
		out_text(out, ": ");
		call_write_argument(out, call, i);
		write_file(out, call_argument_file(call, i));
	}
}

void call_write_result(struct out *out, const struct trace_entry *call)
{
	int failure = call_errno(call);

	if (!call_has_result(call)) {
		out_char(out, '?');
	} else if (failure && errno_name(failure)) {
		out_printf(out, "-1 %s (%s)", errno_name(failure), errno_description(failure));
	} else if (failure) {
		out_printf(out, "-1 (errno %d)", failure);
	} else if (call->signature->returns_address) {
		write_hex(out, (uint64_t)call->result, "0");
	} else {
		const char *file = call_result_file(call);
		const struct entry_text *path = file ? call_path(call) : NULL;

		out_i64(out, call->result, 0);
		/* Only what the arguments have not said. */
		if (!path || strncmp(file, path->bytes, path->size) != 0 ||
		    !text_equal(file + path->size, path->is_cut ? "..." : ""))
			write_file(out, file);
	}
}
