#include "tui/flame.h"

#include "profile/call_tree.h"
#include "tui/code_screen.h"
#include "tui/dialog.h"
#include "tui/screen.h"

#include <math.h>

enum { FIRST_LINE = 2 };

/* A node that is at least one cell wide. */
struct flame_block {
	const struct call_node *node;
	size_t parent;
	int x, width;
	uint64_t id; /* of its path, so that it is found again in a newer tree */
};

struct flame_screen {
	struct screen screen;
	const struct sheet *sheet;
	struct annotation_options *annotation;
	bool inverted;
	struct call_tree tree;
	u32_vec zoom; /* the functions on the way to the node that fills the width */
	VEC(struct flame_block) blocks; /* level by level, from left to right */
	size_t cursor;
	uint64_t cursor_id;
	struct list levels;
	char search[SEARCH_LIMIT];
	struct out text;
};

static void flame_free(struct flame_screen *flame)
{
	call_tree_free(&flame->tree);
	VEC_FREE(&flame->zoom);
	VEC_FREE(&flame->blocks);
	out_free(&flame->text);
}

static const struct frames *frames_of(const struct flame_screen *flame)
{
	return &flame->tree.profile->stream->frames;
}

static uint32_t function_of(const struct flame_screen *flame, const struct call_node *node)
{
	return frames_of(flame)->frames.items[node->frame].function;
}

static const char *name_of(struct flame_screen *flame, const struct call_node *node)
{
	flame->text.length = 0;
	if (node->depth)
		function_label(frame_function(frames_of(flame), node->frame), &flame->text);
	else
		out_text(&flame->text, "all");
	return out_string(&flame->text);
}

static struct tacho_error *add_children(struct flame_screen *flame, size_t index)
{
	struct flame_block parent = flame->blocks.items[index];
	struct call_node *node = (struct call_node *)parent.node;
	bool leads_to_zoom = node->depth < flame->zoom.count;
	double before = 0;

	TRY(call_tree_expand(&flame->tree, node));
	for (struct call_node *child = node->children;
	     child && child < node->children + node->child_count; child++) {
		uint32_t function = function_of(flame, child);
		int start = (int)lround(parent.width * before / node->measure);
		int end = (int)lround(parent.width * (before += child->measure) / node->measure);

		if (leads_to_zoom) {
			start = 0;
			end = function == flame->zoom.items[node->depth] ? parent.width : 0;
		}
		if (end > start)
			TRY(VEC_PUSH(&flame->blocks,
				     (struct flame_block){.node = child,
							  .parent = index,
							  .x = parent.x + start,
							  .width = end - start,
							  .id = hash_mix(parent.id, function)}));
	}
	return NULL;
}

static struct tacho_error *lay_out(struct flame_screen *flame)
{
	flame->blocks.count = flame->cursor = 0;
	TRY(VEC_PUSH(
		&flame->blocks,
		(struct flame_block){
			.node = &flame->tree.root, .parent = 0, .x = 0, .width = COLS, .id = 1}));
	for (size_t i = 0; i < flame->blocks.count; i++) {
		if (flame->blocks.items[i].id == flame->cursor_id)
			flame->cursor = i;
		TRY(add_children(flame, i));
	}
	flame->levels.count = flame->blocks.items[flame->blocks.count - 1].node->depth + 1;
	flame->levels.cursor = flame->blocks.items[flame->cursor].node->depth;
	return NULL;
}

static struct tacho_error *rebuild(void *context)
{
	struct flame_screen *flame = context;

	call_tree_free(&flame->tree);
	TRY(call_tree_build(flame->sheet->histogram, NULL, flame->inverted ? CALLERS : FROM_ROOT,
			    NULL, &flame->tree));
	return lay_out(flame);
}

static bool block_matches(void *context, size_t index)
{
	struct flame_screen *flame = context;

	return *flame->search &&
	       search_matches(name_of(flame, flame->blocks.items[index].node), flame->search);
}

static void draw_block(struct flame_screen *flame, size_t index)
{
	const struct flame_block *block = &flame->blocks.items[index];
	const struct call_node *node = block->node;
	const struct function *function =
		node->depth ? frame_function(frames_of(flame), node->frame) : NULL;
	struct pen pen = list_pen(flame->screen.tui, &flame->levels, node->depth);
	enum style style = block_matches(flame, index)          ? STYLE_MATCH
			   : function && function->level == 'k' ? STYLE_KERNEL_FLAME
			   : node->depth % 2                    ? STYLE_FLAME
								: STYLE_OTHER_FLAME;
	int room = block->width - 1;

	pen.x = block->x;
	pen.on_cursor = index == flame->cursor;
	pen_text(&pen, style, glyph(pen.tui, "│", "|"));
	const char *name = name_of(flame, node);
	int rest = pen.tui->colour ? 0 : MAX(room - text_cells(pen.tui, name) - 1, 0);
	/* Without colour, only a stroke shows how far it reaches. */
	pen_field(&pen, style, room > 1 ? name : "", rest - room);
	pen_repeat(&pen, style, glyph(pen.tui, "─", "-"), rest);
}

static struct tacho_error *draw_selection(struct flame_screen *flame)
{
	const struct call_node *node = flame->blocks.items[flame->cursor].node;
	double total = flame->sheet->histogram->total;
	AUTO_OUT struct out line = OUT_MEMORY;
	int y = 1;

	out_percent(&line, total > 0 ? 100 * node->measure / total : 0);
	out_printf(&line, "  %s", name_of(flame, node));
	if (node->depth)
		out_printf(&line, "  %s",
			   (const char *)interned_bytes(
				   &frames_of(flame)->names,
				   frame_function(frames_of(flame), node->frame)->dso));
	TRY(out_flush(&line));
	return draw_paragraph(flame->screen.tui, STYLE_BOLD, out_string(&line), false, &y);
}

static struct tacho_error *draw(void *context)
{
	static const char *const hints[] = {"?",        "help", "Enter",  "zoom", "a",
					    "annotate", "i",    "invert", "/",    "search",
					    "q",        "back", NULL};
	struct flame_screen *flame = context;
	const struct event_view *view = flame->sheet->histogram->view;
	struct tui *tui = flame->screen.tui;

	TRY(lay_out(flame));
	flame->text.length = 0;
	out_printf(&flame->text, "Flame graph of %s'%s'%s",
		   view->kind == VIEW_BY_TIME ? "CPU time, estimated from " : "", view->name,
		   flame->inverted ? ", inverted" : "");
	draw_title(tui, out_string(&flame->text), "");
	TRY(draw_selection(flame));
	list_place(&flame->levels, FIRST_LINE, draw_footer(tui, hints) - FIRST_LINE);
	for (size_t i = 0; i < flame->blocks.count; i++) {
		size_t level = flame->blocks.items[i].node->depth;

		if (level >= flame->levels.top && level < list_end(&flame->levels))
			draw_block(flame, i);
	}
	return out_flush(&flame->text);
}

static void select_block(struct flame_screen *flame, size_t index)
{
	flame->cursor_id = flame->blocks.items[index].id;
}

static struct tacho_error *step(void *context, int key)
{
	struct flame_screen *flame = context;
	const struct flame_block *blocks = flame->blocks.items;
	size_t cursor = flame->cursor, beside = key == KEY_LEFT ? cursor - 1 : cursor + 1;

	if (key == KEY_UP) {
		select_block(flame, blocks[cursor].parent);
	} else if (key == KEY_DOWN) {
		while (beside < flame->blocks.count && blocks[beside].parent != cursor)
			beside++;
		select_block(flame, beside < flame->blocks.count ? beside : cursor);
	} else if (beside < flame->blocks.count &&
		   blocks[beside].node->depth == blocks[cursor].node->depth) {
		select_block(flame, beside);
	}
	return NULL;
}

static struct tacho_error *zoom_in(void *context, UNUSED int key)
{
	struct flame_screen *flame = context;
	const struct flame_block *block = &flame->blocks.items[flame->cursor];

	flame->zoom.count = 0;
	TRY(VEC_EXTEND_TO(&flame->zoom, block->node->depth));
	for (; block->node->depth; block = &flame->blocks.items[block->parent])
		flame->zoom.items[block->node->depth - 1] = function_of(flame, block->node);
	return NULL;
}

static struct tacho_error *zoom_out(void *context, int key)
{
	struct flame_screen *flame = context;

	if (!flame->zoom.count || key == 'g')
		flame->screen.closing_key = key;
	flame->zoom.count = 0;
	return NULL;
}

static struct tacho_error *invert(void *context, UNUSED int key)
{
	struct flame_screen *flame = context;

	flame->inverted ^= true;
	flame->zoom.count = 0;
	return rebuild(flame);
}

static struct tacho_error *search(void *context, int key)
{
	struct flame_screen *flame = context;
	bool answered = true;

	if (key == '/')
		TRY(dialog_ask(flame->screen.tui, "Search: ", flame->search, sizeof(flame->search),
			       &answered));
	if (!answered || !*flame->search)
		return NULL;
	struct list blocks = {.count = flame->blocks.count, .cursor = flame->cursor};
	if (!list_find(&blocks, key == 'N' ? -1 : key == 'n', block_matches, flame))
		tui_say(flame->screen.tui, "Not found, or too narrow to draw: %s", flame->search);
	select_block(flame, blocks.cursor);
	return NULL;
}

static struct tacho_error *annotate(void *context, UNUSED int key)
{
	struct flame_screen *flame = context;
	const struct call_node *node = flame->blocks.items[flame->cursor].node;
	int closing_key;

	return node->depth ? code_screen_run(flame->screen.tui, flame->sheet, node->frame,
					     flame->annotation, &closing_key)
			   : NULL;
}

static const struct key_binding bindings[] = {
	{"arrows", "", "choose a frame", step, .special = {KEY_UP, KEY_DOWN, KEY_LEFT, KEY_RIGHT}},
	{"Enter", "\n", "zoom to the frame", zoom_in},
	{"Esc", "g\033", "zoom out, and then go back", zoom_out},
	{"a", "a", "annotate the function", annotate},
	{"i", "i", "start from the callers or from the sampled functions", invert},
	{"/ n N", "/nN", "mark matches, and find the next or the previous", search},
	{0},
};

struct tacho_error *flame_run(struct tui *tui, const struct sheet *sheet,
			      struct annotation_options *annotation)
{
	AUTO(flame_free)
	struct flame_screen flame = {.screen = {.tui = tui,
						.context = &flame,
						.draw = draw,
						.update = rebuild,
						.bindings = bindings},
				     .sheet = sheet,
				     .annotation = annotation,
				     .text = OUT_MEMORY};

	if (!sheet->options.profile->stream->needs.stacks)
		tui_say(tui, "These samples have no stacks, so there is one level: sample with -g");
	TRY(rebuild(&flame));
	return screen_run(&flame.screen);
}
