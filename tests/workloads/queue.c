/* Each function's store faults 300 times on the heap, and 300 times in a global. */
#include <stdlib.h>
#include <sys/mman.h>

enum { PAGE = 1 << 16, ROUNDS = 300 };

struct queue {
	long head;
	long tail;
	char rest[PAGE - 2 * sizeof(long)];
};

struct queue global __attribute__((aligned(PAGE)));

__attribute__((noinline)) static void push(struct queue *queue)
{
	queue->head = 1;
}

__attribute__((noinline)) static void pop(struct queue *queue)
{
	queue->tail = 2;
}

int main(void)
{
	struct queue *queues[] = {aligned_alloc(PAGE, sizeof(struct queue)), &global};

	for (int i = 0; i < 4 * ROUNDS; i++) {
		madvise(queues[i % 2], PAGE, MADV_DONTNEED);
		(i % 4 < 2 ? push : pop)(queues[i % 2]);
	}
	free(queues[0]);
	return 0;
}
