/* What tacho and its BPF program share: where CPython keeps things, and what the program sends. */
#pragma once

#include <stdint.h>

enum {
	PYTHON_DEPTH_LIMIT = 512,
	PYTHON_THREAD_LIMIT = 4096,
	PYTHON_HEAD_LIMIT = 256, /* every field that is read lies in its object's first bytes */
	PYTHON_TEXT_LIMIT = 512, /* bytes of a name or a path */
	PYTHON_LINES_LIMIT = 24 * 1024,
	/* pthread_self() is the thread pointer on x86-64, and lies just below it on arm64. */
	PYTHON_PTHREAD_SIZE_LIMIT = 4096,
};

enum { PYTHON_STACK_MAGIC = 0xc1a55e57, PYTHON_CODE_MAGIC = 0xc1a55ec0 };

/* Offsets of fields, by the structure that has them. */
struct python_layout {
	uint16_t minor; /* of the version */
	uint16_t runtime_interpreters;
	uint16_t interpreter_next, interpreter_threads;
	uint16_t thread_next, thread_interpreter, thread_id, thread_frame;
	uint16_t cframe_frame; /* 3.11 and 3.12 reach the frame through one */
	uint16_t frame_previous, frame_code, frame_instruction;
	uint16_t frame_mark; /* is_entry in 3.11, and later the owner */
	uint16_t object_type;
	uint16_t code_name, code_file, code_lines, code_first_line, code_instructions;
	uint16_t text_length, text_state, text_ascii_data, text_wide_data;
	uint16_t text_kind_bit; /* in the state; the bits for compact and ASCII follow its three */
	uint16_t bytes_size, bytes_data;
	uint16_t frame_size, code_size; /* as much of each as holds those fields */
};

/* Tells address spaces apart in any PID namespace. A fork keeps it, and an exec changes it. */
struct python_process_key {
	uint64_t code_start, code_end, stack_start;
};

struct python_process {
	uint64_t runtime, code_type; /* the addresses of _PyRuntime and PyCode_Type */
	struct python_layout layout;
};

struct python_frame {
	uint64_t code;       /* a hash that stands for the code object in this process */
	int32_t instruction; /* in bytes; negative before the first */
	uint32_t is_entry;   /* the outermost of those that one call of the evaluator runs */
};

/* A message lies where a sample has its raw data, after the size. */
struct python_message {
	uint32_t size, magic;
};

struct python_stack_message {
	struct python_message head;
	uint32_t count, is_cut;
	struct python_frame frames[PYTHON_DEPTH_LIMIT]; /* innermost first */
};

struct python_text {
	uint32_t size;  /* 0: it could not be read */
	uint32_t width; /* of a character */
	uint8_t bytes[PYTHON_TEXT_LIMIT];
};

/* Each CPU sends it before its first stack with that code. */
struct python_code_message {
	struct python_message head;
	uint64_t code;
	uint32_t minor, first_line;
	struct python_text name, file;
	uint64_t lines_size;
	uint8_t lines[PYTHON_LINES_LIMIT];
};
