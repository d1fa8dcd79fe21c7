/* System calls whose trace is known. The first word says which. */
#include <arpa/inet.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static void check(int holds)
{
	if (!holds)
		abort();
}

/* A call that does nothing, which the test finds by its offset. */
static __attribute__((noinline)) void mark(int fd, int number)
{
	lseek(fd, 1000 + number, SEEK_SET);
	__asm__ volatile("");
}

static int create(const char *path, int flags)
{
	return open(path, O_RDWR | O_CREAT | flags, 0640);
}

static void descriptors(char *self)
{
	int ends[2], fd = create("first", 0), copy = dup(fd);

	mark(fd, 1);
	close(fd);
	check(create("second", O_CLOEXEC) == fd && fd == 3 && copy == 4);
	mark(fd, 2);
	mark(copy, 3);
	check(pipe(ends) == 0 && dup2(ends[1], 20) == 20);
	mark(20, 4);
	mark(fcntl(fd, F_DUPFD, 30), 5);
	if (!fork()) {
		mark(fd, 6);
		execl(self, self, "after-exec", NULL);
	}
	wait(NULL);
	mark(copy, 10);
	check(chdir("/dev") == 0);
	mark(open("null", O_RDONLY), 11);
	mark(openat(open("/etc", O_RDONLY | O_DIRECTORY), "./passwd", O_RDONLY), 12);
	mark(STDIN_FILENO, 13);
}

static void after_exec(void)
{
	mark(3, 7);
	mark(4, 8);
	dup2(30, 4);
	mark(4, 9);
}

/* A descriptor arrives unseen, and takes the number that a pipe would have had. */
static void passed(void)
{
	int pair[2], ends[2], sent = create("sent", 0);
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))] = {0};
	struct iovec byte = {.iov_base = (char[]){0}, .iov_len = 1};
	struct msghdr message = {.msg_iov = &byte,
				 .msg_iovlen = 1,
				 .msg_control = control,
				 .msg_controllen = sizeof(control)};
	struct cmsghdr *header = CMSG_FIRSTHDR(&message);

	*header = (struct cmsghdr){.cmsg_len = CMSG_LEN(sizeof(int)),
				   .cmsg_level = SOL_SOCKET,
				   .cmsg_type = SCM_RIGHTS};
	memcpy(CMSG_DATA(header), &sent, sizeof(int));
	check(socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0 && sendmsg(pair[0], &message, 0) == 1);
	check(recvmsg(pair[1], &message, 0) == 1 && pipe(ends) == 0);
	mark(ends[0] - 1, 1);
}

static void loopback(void)
{
	struct sockaddr_in server = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}},
			   own = {0};
	int listener = socket(AF_INET, SOCK_STREAM, 0),
	    client = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, IPPROTO_TCP), on = 1;
	socklen_t size = sizeof(server);
	char text[8];

	setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on));
	check(!bind(listener, &server, size) && !listen(listener, 1) &&
	      !getsockname(listener, &server, &size));
	check(!connect(client, &server, size) && !getsockname(client, &own, &size));
	int served = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
	check(send(client, "ping", 4, MSG_NOSIGNAL) == 4 &&
	      recv(served, text, 4, MSG_WAITALL) == 4);
	close(served);
	close(client);
	close(listener);
	signal(SIGUSR1, SIG_IGN);
	kill(getpid(), SIGUSR1);
	printf("%05d %05d\n", ntohs(own.sin_port), ntohs(server.sin_port));
}

static void *exec_from_thread(void *unused)
{
	execl("/bin/true", "true", NULL);
	return unused;
}

/* Holds the file until its input ends, and marks it for each byte of that. */
static void hold(const char *path)
{
	int fd = create(path, 0);

	for (char byte; read(STDIN_FILENO, &byte, 1) == 1;)
		mark(fd, 1);
}

/* Each result is the call's own argument, so a wrong pair shows. The tracer is stopped meanwhile.
 */
static void flood(void)
{
	int fd = create("flooded", 0);
	cpu_set_t allowed;

	sched_getaffinity(0, sizeof(allowed), &allowed);

	for (int burst = 0; burst < 3; burst++) {
		kill(getppid(), SIGSTOP);
		for (int i = 0; i < 3000; i++)
			mark(fd, burst * 3000 + i);
		close(fd);
		fd = create(burst % 2 ? "flooded" : "other", 0);
		kill(getppid(), SIGCONT);
		/* The ring that lost them then has no later record to say so. */
		cpu_set_t others = allowed;
		CPU_CLR(sched_getcpu(), &others);
		sched_setaffinity(0, sizeof(others), &others);
		usleep(30000);
	}
}

int main(int count, char **words)
{
	const char *task = count > 1 ? words[1] : "";
	pthread_t thread;

	if (!strcmp(task, "descriptors"))
		descriptors(words[0]);
	else if (!strcmp(task, "after-exec"))
		after_exec();
	else if (!strcmp(task, "passed"))
		passed();
	else if (!strcmp(task, "loopback"))
		loopback();
	else if (!strcmp(task, "hold"))
		hold(words[2]);
	else if (!strcmp(task, "flood"))
		flood();
	else if (!strcmp(task, "thread-exec") &&
		 !pthread_create(&thread, NULL, exec_from_thread, NULL))
		pthread_join(thread, NULL);
	else
		mark(-1, 0);
	return 0;
}
