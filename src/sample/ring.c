#include "sample/ring.h"

#include "base/vec.h"

#include <errno.h>
#include <limits.h>
#include <sys/mman.h>

/* The largest record of a process is a mapping with the longest path. */
enum { PROCESS_RECORD_LIMIT = PATH_MAX + 256 };

int ring_map(struct ring *ring, int fd, size_t pages, bool overwritten)
{
	size_t page_size = (size_t)getpagesize();
	char *base = mmap(NULL, (pages + 1) * page_size, PROT_READ | (overwritten ? 0 : PROT_WRITE),
			  MAP_SHARED, fd, 0);

	if (base == MAP_FAILED)
		return errno;
	*ring = (struct ring){
		.page = (void *)base, .data = base + page_size, .size = pages * page_size};
	return 0;
}

int ring_map_aux(struct ring *ring, int fd, size_t pages)
{
	size_t page_size = (size_t)getpagesize(), offset = page_size + ring->size;

	ring->page->aux_offset = offset;
	ring->page->aux_size = pages * page_size;
	char *base = mmap(NULL, pages * page_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd,
			  (off_t)offset);
	if (base == MAP_FAILED)
		return errno;
	ring->aux = base;
	ring->aux_size = pages * page_size;
	return 0;
}

void ring_unmap(struct ring *ring)
{
	if (ring->aux)
		munmap((void *)ring->aux, ring->aux_size);
	if (ring->page)
		munmap(ring->page, (size_t)getpagesize() + ring->size);
	*ring = (struct ring){0};
}

static uint64_t load_head(const struct ring *ring)
{
	return __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
}

/* Records are multiples of eight bytes, so a header never wraps around. */
static const struct perf_event_header *header_at(const struct ring *ring, uint64_t position)
{
	return (const void *)(ring->data + (position & (ring->size - 1)));
}

static struct tacho_error *visit_at(const struct ring *ring, uint64_t position,
				    const struct ring_visitor *visitor)
{
	const struct perf_event_header *header = header_at(ring, position);
	size_t before_wrap = ring->size - (position & (ring->size - 1));

	if (header->size > before_wrap) {
		memcpy(visitor->scratch, header, before_wrap);
		memcpy((char *)visitor->scratch + before_wrap, ring->data,
		       header->size - before_wrap);
		header = visitor->scratch;
	}
	return visitor->visit(visitor->context, header);
}

/* With `was_full`, it frees room as it goes, so that a slow visitor loses less. */
static struct tacho_error *visit_all(const struct ring *ring, uint64_t head,
				     const struct ring_visitor *visitor, bool *was_full)
{
	uint64_t position = ring->page->data_tail, freed = position;

	while (position < head) {
		size_t size = header_at(ring, position)->size;

		if (size < sizeof(struct perf_event_header) || size > head - position)
			return error_new("the kernel's ring buffer holds a record of %zu bytes",
					 size);
		TRY(visit_at(ring, position, visitor));
		position += size;
		if (was_full && (position == head || position - freed >= ring->size / 8)) {
			__atomic_store_n(&ring->page->data_tail, position, __ATOMIC_RELEASE);
			*was_full |= load_head(ring) - freed + PROCESS_RECORD_LIMIT > ring->size;
			freed = position;
		}
	}
	return NULL;
}

void ring_mark(struct ring *ring)
{
	ring->mark = load_head(ring);
}

struct tacho_error *ring_read_to_mark(struct ring *ring, const struct ring_visitor *visitor)
{
	ring->was_full = false;
	return visit_all(ring, ring->mark, visitor, &ring->was_full);
}

struct tacho_error *ring_read(struct ring *ring, const struct ring_visitor *visitor)
{
	ring_mark(ring);
	return ring_read_to_mark(ring, visitor);
}

struct tacho_error *ring_peek(const struct ring *ring, const struct ring_visitor *visitor)
{
	return visit_all(ring, load_head(ring), visitor, NULL);
}

/* The head counts down from 0, so the newest record is at the head and older ones follow it. */
struct tacho_error *ring_snapshot(struct ring *ring, const struct ring_visitor *visitor)
{
	AUTO_VEC u64_vec positions = {0};
	uint64_t head = load_head(ring), length = MIN(ring->snapshot_head - head, ring->size);

	for (uint64_t offset = 0, size; offset < length; offset += size) {
		size = header_at(ring, head + offset)->size;
		if (size < sizeof(struct perf_event_header) || size > length - offset)
			break;
		TRY(VEC_PUSH(&positions, head + offset));
	}
	ring->snapshot_head = head;
	while (positions.count)
		TRY(visit_at(ring, positions.items[--positions.count], visitor));
	return NULL;
}

struct tacho_error *ring_peek_newest(const struct ring *ring, const struct ring_visitor *visitor)
{
	uint64_t head = load_head(ring);
	size_t size = header_at(ring, head)->size;

	return size >= sizeof(struct perf_event_header) && size <= ring->size
		       ? visit_at(ring, head, visitor)
		       : NULL;
}

uint64_t ring_read_aux(struct ring *ring, struct out *out)
{
	uint64_t head = __atomic_load_n(&ring->page->aux_head, __ATOMIC_ACQUIRE);
	uint64_t tail = ring->page->aux_tail;
	size_t size = MIN(head - tail, ring->aux_size), start = tail & (ring->aux_size - 1);
	size_t before_wrap = MIN(size, ring->aux_size - start);

	if (size) {
		out_bytes(out, ring->aux + start, before_wrap);
		out_bytes(out, ring->aux, size - before_wrap);
		__atomic_store_n(&ring->page->aux_tail, head, __ATOMIC_RELEASE);
	}
	return tail;
}
