// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <perfvet/ring.h>
#include <perfvet/trouble.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

struct ring *ring_try_map(const struct event *event, size_t pages, int protection)
{
	char *base = mmap(NULL, (1 + pages) * page_size(), protection, MAP_SHARED, event->fd, 0);
	struct ring *ring;

	if (base == MAP_FAILED)
		return NULL;
	ring = allocate(1, sizeof(*ring));
	ring->page = (void *)base;
	ring->data = base + page_size();
	ring->size = pages * page_size();
	ring->attr = event->attr;
	return ring;
}

struct ring *ring_map(const struct event *event, size_t pages)
{
	struct ring *ring = ring_try_map(event, pages, PROT_READ | PROT_WRITE);

	if (!ring && errno == EPERM)
		unavailable("too little locked memory",
			    "raise ulimit -l or kernel.perf_event_mlock_kb");
	if (!ring)
		broken("cannot map %zu pages of an event: %m", pages);
	return ring;
}

void ring_unmap(struct ring *ring)
{
	munmap(ring->page, page_size() + ring->size);
	free(ring->copy);
	free(ring);
}

static void copy_out(const struct ring *ring, void *to, size_t size)
{
	size_t offset = ring->tail & (ring->size - 1);
	size_t first = MIN(size, ring->size - offset);

	memcpy(to, ring->data + offset, first);
	memcpy((char *)to + first, ring->data, size - first);
}

static u64 unread_bytes(struct ring *ring)
{
	u64 head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);

	if ((s64)(head - ring->head) < 0)
		garbled("data_head went back from %llu to %llu", ring->head, head);
	if (head - ring->tail > ring->size)
		garbled("data_head is %llu bytes ahead in a buffer of %zu", head - ring->tail,
			ring->size);
	ring->head = head;
	return head - ring->tail;
}

bool ring_next(struct ring *ring, struct record *record)
{
	u64 unread = unread_bytes(ring);
	struct perf_event_header header;
	const char *flaw;

	if (!unread)
		return false;
	copy_out(ring, &header, sizeof(header));
	if (header.size < sizeof(header) || header.size > unread)
		garbled("a record of type %u claims %u bytes, with %llu in the buffer", header.type,
			header.size, unread);
	if (!ring->copy)
		ring->copy = allocate(1, MIN(ring->size, UINT16_MAX + 1));
	copy_out(ring, ring->copy, header.size);
	ring->tail += header.size;
	__atomic_store_n(&ring->page->data_tail, ring->tail, __ATOMIC_RELEASE);

	flaw = record_decode(record, &ring->attr, ring->copy, header.size);
	if (flaw)
		garbled("a record of type %u and %u bytes is malformed: %s", header.type,
			header.size, flaw);
	return true;
}
