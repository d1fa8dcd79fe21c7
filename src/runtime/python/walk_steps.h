/*
 * The steps of a walk over a thread's frames, for the BPF program and for tacho itself. The file
 * that includes this defines read_target(), which is false where the memory cannot be read.
 */
#pragma once

#include "runtime/python/walk.h"

#include <stdbool.h>

#define STEP static inline __attribute__((always_inline))
/* Keeps the compiler from moving a bounds check to where the verifier cannot follow it. */
#define PIN(variable) __asm__ volatile("" : "+r"(variable))

enum { OWNED_BY_C = 3, POINTER_TAGS = 3 };

struct python_walk {
	struct python_process process;
	uint64_t process_id;
	uint64_t frame; /* the next one */
	uint64_t code, code_hash;
	uint8_t frame_head[PYTHON_HEAD_LIMIT + 8], code_head[PYTHON_HEAD_LIMIT + 8];
	struct python_stack_message stack;
};

enum walk_step { STEP_BROKEN, STEP_END, STEP_SAME_CODE, STEP_OTHER_CODE };

STEP bool read_target(const struct python_walk *walk, uint64_t address, void *bytes, uint32_t size);

STEP uint64_t read_word(const struct python_walk *walk, uint64_t address)
{
	uint64_t word = 0;

	return read_target(walk, address, &word, sizeof(word)) ? word : 0;
}

STEP uint64_t word_at(const uint8_t *head, uint16_t offset)
{
	return *(const uint64_t *)(head + (offset & (PYTHON_HEAD_LIMIT - 8)));
}

STEP int32_t int_at(const uint8_t *head, uint16_t offset)
{
	return *(const int32_t *)(head + (offset & (PYTHON_HEAD_LIMIT - 4)));
}

STEP uint64_t mix(uint64_t hash, uint64_t word)
{
	hash = (hash ^ word) * 0x9e3779b97f4a7c15;
	return hash ^ hash >> 32;
}

STEP uint64_t innermost_frame(const struct python_walk *walk, uint64_t thread)
{
	const struct python_layout *layout = &walk->process.layout;
	uint64_t frame = read_word(walk, thread + layout->thread_frame);

	return layout->minor == 11 || layout->minor == 12
		       ? read_word(walk, frame + layout->cframe_frame)
		       : frame;
}

/* A freed object's address is soon another's, so a text counts with its length and its hash. */
STEP uint64_t mix_text(const struct python_walk *walk, uint64_t hash, uint16_t field)
{
	uint64_t text = word_at(walk->code_head, field), words[2] = {0};

	read_target(walk, text + walk->process.layout.text_length, words, sizeof(words));
	return mix(mix(mix(hash, text), words[0]), words[1]);
}

STEP bool read_code(struct python_walk *walk, uint64_t code)
{
	const struct python_layout *layout = &walk->process.layout;

	if (!read_target(walk, code, walk->code_head,
			 layout->code_size & (PYTHON_HEAD_LIMIT - 1)) ||
	    word_at(walk->code_head, layout->object_type) != walk->process.code_type)
		return false;
	uint64_t hash =
		mix(mix(walk->process_id, code), word_at(walk->code_head, layout->code_lines));

	hash = mix(hash, (uint64_t)int_at(walk->code_head, layout->code_first_line));
	walk->code_hash =
		mix_text(walk, mix_text(walk, hash, layout->code_name), layout->code_file);
	walk->code = code;
	return true;
}

STEP int32_t instruction_of(const struct python_walk *walk)
{
	const struct python_layout *layout = &walk->process.layout;

	if (layout->minor <= 10)
		return int_at(walk->frame_head, layout->frame_instruction) * (layout->minor - 8);
	int64_t offset = (int64_t)(word_at(walk->frame_head, layout->frame_instruction) -
				   walk->code - layout->code_instructions);

	/* Without the GIL, a thread may run a copy of the bytecode that lies elsewhere. */
	return offset < -2 || offset > INT32_MAX ? INT32_MAX : (int32_t)offset;
}

/* Adds the next frame to the stack. */
STEP enum walk_step walk_frame(struct python_walk *walk)
{
	const struct python_layout *layout = &walk->process.layout;
	uint64_t count = walk->stack.count;

	PIN(count);
	if (!walk->frame || count >= PYTHON_DEPTH_LIMIT)
		return STEP_END;
	if (!read_target(walk, walk->frame, walk->frame_head,
			 layout->frame_size & (PYTHON_HEAD_LIMIT - 1)))
		return STEP_BROKEN;
	struct python_frame *frame = &walk->stack.frames[count];
	uint8_t mark = walk->frame_head[layout->frame_mark & (PYTHON_HEAD_LIMIT - 1)];
	uint64_t code = word_at(walk->frame_head, layout->frame_code) & ~(uint64_t)POINTER_TAGS;
	bool is_same = count && code == walk->code;

	walk->frame = word_at(walk->frame_head, layout->frame_previous);
	/* From 3.12 on, a frame that runs no code stands for each call of the evaluator. */
	if (layout->minor >= 12 && mark >= OWNED_BY_C) {
		if (count)
			walk->stack.frames[(count - 1) % PYTHON_DEPTH_LIMIT].is_entry = true;
		return STEP_SAME_CODE;
	}
	if (!is_same && !read_code(walk, code))
		return STEP_BROKEN;
	frame->code = walk->code_hash;
	frame->instruction = instruction_of(walk);
	frame->is_entry = layout->minor <= 10 || (layout->minor == 11 && mark);
	walk->stack.count++;
	return is_same ? STEP_SAME_CODE : STEP_OTHER_CODE;
}

/* Of a text that is too long, it keeps the end, where a path or a qualified name says most. */
STEP void copy_text(const struct python_walk *walk, uint16_t field, struct python_text *text)
{
	enum { KIND = 7, COMPACT = 8, ASCII = 16 };
	const struct python_layout *layout = &walk->process.layout;
	uint64_t object = word_at(walk->code_head, field);
	uint64_t state =
		read_word(walk, object + layout->text_state) >> (layout->text_kind_bit & 31);
	uint64_t whole = read_word(walk, object + layout->text_length) * (state & KIND);
	uint64_t end =
		object + (state & ASCII ? layout->text_ascii_data : layout->text_wide_data) + whole;
	uint64_t size = whole;

	PIN(size);
	if (size > PYTHON_TEXT_LIMIT)
		size = PYTHON_TEXT_LIMIT;
	text->width = state & KIND;
	text->size = state & COMPACT && read_target(walk, end - size, text->bytes, (uint32_t)size)
			     ? (uint32_t)size
			     : 0;
}

/* Describes the code of the last frame. Returns how many bytes the line table has. */
STEP uint64_t describe_code(const struct python_walk *walk, struct python_code_message *message)
{
	const struct python_layout *layout = &walk->process.layout;
	uint64_t lines = word_at(walk->code_head, layout->code_lines);
	uint64_t size = read_word(walk, lines + layout->bytes_size);

	message->head.magic = PYTHON_CODE_MAGIC;
	message->code = walk->code_hash;
	message->minor = layout->minor;
	message->first_line = (uint32_t)int_at(walk->code_head, layout->code_first_line);
	copy_text(walk, layout->code_name, &message->name);
	copy_text(walk, layout->code_file, &message->file);
	PIN(size);
	if (size > PYTHON_LINES_LIMIT)
		size = PYTHON_LINES_LIMIT;
	message->lines_size = size;
	/* An empty table in 3.9 says that all is on the first line, so failure needs its own mark.
	 */
	if (!read_target(walk, lines + layout->bytes_data, message->lines, (uint32_t)size))
		message->minor = 0;
	return size;
}
