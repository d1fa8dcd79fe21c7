#include "analysis/syscall/entry.h"

struct entry_text *entry_text_new(const char *bytes, size_t size, bool is_cut)
{
	struct entry_text *text = malloc(sizeof(*text) + size + 1);

	if (!text)
		return NULL;
	text->size = size;
	text->is_cut = is_cut;
	memcpy(text->bytes, bytes, size);
	text->bytes[size] = '\0';
	return text;
}

void entry_drop_files(struct trace_entry *entry)
{
	for (int i = 0; i < SYSCALL_FILES; i++)
		if (entry->files[i])
			open_file_release(TAKE(entry->files[i]));
	if (entry->target)
		open_file_release(TAKE(entry->target));
}

void entry_free(struct trace_entry *entry)
{
	entry_drop_files(entry);
	for (int i = 0; i < SYSCALL_TEXTS; i++)
		if (entry->texts[i])
			free(TAKE(entry->texts[i]));
	if (entry->stack)
		free(TAKE(entry->stack));
}
