/* Spends its time in `leaf`, on a stack that is hard to walk. Usage: odd_stacks KIND [NUMBER] */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <ucontext.h>
#include <unistd.h>

#define KEPT __attribute__((noinline))
#define NO_TAIL_CALL __asm__ volatile("")

enum { STACK_SIZE = 1 << 16 };

static volatile long sink;
static volatile sig_atomic_t done;

static KEPT void leaf(void)
{
	for (long i = 0; i < 150000000; i++)
		sink = i;
}

static KEPT void worker(void)
{
	leaf();
	done = 1;
}

static KEPT void handler(int number)
{
	worker();
	sink = number;
}

static KEPT void wait_for_signal(int flags)
{
	struct itimerval soon = {.it_value.tv_usec = 1};

	sigaction(SIGVTALRM, &(struct sigaction){.sa_handler = handler, .sa_flags = flags}, NULL);
	setitimer(ITIMER_VIRTUAL, &soon, NULL);
	while (!done)
		;
}

static KEPT void recurse(long depth)
{
	if (depth)
		recurse(depth - 1);
	else
		worker();
	NO_TAIL_CALL;
}

static KEPT void call_kernel(void)
{
	for (int i = 0; i < 500000; i++)
		syscall(SYS_getppid);
}

/* x86-64 code that calls its argument. */
static KEPT void through_generated_code(int keeps_frame_pointer)
{
	/* push %rbp; then mov %rsp, %rbp or xor %rbp, %rbp; call *%rdi; pop %rbp; ret */
	const char *bytes = keeps_frame_pointer ? "\x55\x48\x89\xe5\xff\xd7\x5d\xc3"
						: "\x55\x48\x31\xed\xff\xd7\x5d\xc3";
	void *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	((void (*)(void (*)(void)))memcpy(code, bytes, 8))(worker);
	NO_TAIL_CALL;
}

int main(int argc, char **argv)
{
	stack_t stack = {.ss_sp = memset(malloc(STACK_SIZE), 0x5a, STACK_SIZE),
			 .ss_size = STACK_SIZE};
	int number = argc > 2 ? atoi(argv[2]) : 0;
	ucontext_t home, fiber;

	if (strcmp(argv[1], "signal-stack") == 0)
		sigaltstack(&stack, NULL);
	if (strncmp(argv[1], "signal", strlen("signal")) == 0)
		wait_for_signal(SA_ONSTACK | (number ? SA_SIGINFO : 0));
	if (strcmp(argv[1], "recurse") == 0)
		recurse(number);
	if (strcmp(argv[1], "kernel") == 0)
		call_kernel();
	if (strcmp(argv[1], "generated") == 0)
		through_generated_code(number);
	if (strcmp(argv[1], "fiber") == 0) {
		getcontext(&fiber);
		fiber.uc_stack = stack;
		fiber.uc_link = &home;
		makecontext(&fiber, worker, 0);
		swapcontext(&home, &fiber);
	}
	return 0;
}
