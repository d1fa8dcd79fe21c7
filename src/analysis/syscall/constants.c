#include "analysis/syscall/constants.h"

#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/close_range.h>
#include <linux/futex.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <netinet/udp.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>

/* The headers' values serve both architectures, except where a number stands here. */
/* clang-format off */
#define N(name) {#name, (uint32_t)(name)}
/* clang-format on */
#define LIST(...) ((const struct constant[]){__VA_ARGS__, {0}})
#define ALL UINT32_MAX

/* A flag of several bits comes before those that it holds. */
#define OPEN_FLAGS(direct, largefile, directory, nofollow)                                     \
	N(O_CREAT), N(O_EXCL), N(O_NOCTTY), N(O_TRUNC), N(O_APPEND), N(O_NONBLOCK), N(O_SYNC), \
		N(O_DSYNC), {"O_DIRECT", direct}, {"O_LARGEFILE", largefile},                  \
		{"O_NOFOLLOW", nofollow}, N(O_NOATIME), N(O_CLOEXEC), N(O_PATH),               \
		{"O_TMPFILE", 020000000 | (directory)}, {"O_DIRECTORY", directory}, N(FASYNC)

static const struct constant_set sets[] = {
	{.name = "open",
	 .arch = &arch_x86_64,
	 .choice_mask = O_ACCMODE,
	 .choices = LIST(N(O_RDONLY), N(O_WRONLY), N(O_RDWR)),
	 .flags = LIST(OPEN_FLAGS(040000, 0100000, 0200000, 0400000))},
	{.name = "open",
	 .arch = &arch_arm64,
	 .choice_mask = O_ACCMODE,
	 .choices = LIST(N(O_RDONLY), N(O_WRONLY), N(O_RDWR)),
	 .flags = LIST(OPEN_FLAGS(0200000, 0400000, 040000, 0100000))},
	{.name = "cloexec", .flags = LIST(N(O_NONBLOCK), N(O_CLOEXEC))},
	{.name = "access",
	 .choice_mask = ALL,
	 .choices = LIST(N(F_OK)),
	 .flags = LIST(N(R_OK), N(W_OK), N(X_OK))},
	{.name = "at",
	 .flags = LIST(N(AT_SYMLINK_NOFOLLOW), N(AT_SYMLINK_FOLLOW), N(AT_NO_AUTOMOUNT),
		       N(AT_EMPTY_PATH))},
	{.name = "faccessat",
	 .flags = LIST(N(AT_SYMLINK_NOFOLLOW), N(AT_EACCESS), N(AT_EMPTY_PATH))},
	{.name = "unlinkat", .flags = LIST(N(AT_REMOVEDIR))},
	{.name = "statx",
	 .choice_mask = AT_STATX_SYNC_TYPE,
	 .choices = LIST(N(AT_STATX_SYNC_AS_STAT), N(AT_STATX_FORCE_SYNC), N(AT_STATX_DONT_SYNC)),
	 .flags = LIST(N(AT_SYMLINK_NOFOLLOW), N(AT_SYMLINK_FOLLOW), N(AT_NO_AUTOMOUNT),
		       N(AT_EMPTY_PATH))},
	{.name = "statx_mask",
	 .flags = LIST(N(STATX_ALL), N(STATX_BASIC_STATS), N(STATX_TYPE), N(STATX_MODE),
		       N(STATX_NLINK), N(STATX_UID), N(STATX_GID), N(STATX_ATIME), N(STATX_MTIME),
		       N(STATX_CTIME), N(STATX_INO), N(STATX_SIZE), N(STATX_BLOCKS), N(STATX_BTIME),
		       {"STATX_MNT_ID", 0x1000}, {"STATX_DIOALIGN", 0x2000})},
	{.name = "prot",
	 .choice_mask = ALL,
	 .choices = LIST(N(PROT_NONE)),
	 .flags = LIST(N(PROT_READ), N(PROT_WRITE), N(PROT_EXEC), N(PROT_GROWSDOWN),
		       N(PROT_GROWSUP))},
	{.name = "map",
	 .choice_mask = MAP_TYPE,
	 .choices =
		 LIST(N(MAP_SHARED), N(MAP_PRIVATE), N(MAP_SHARED_VALIDATE), {"MAP_DROPPABLE", 8}),
	 .flags = LIST(N(MAP_FIXED), N(MAP_ANONYMOUS), {"MAP_32BIT", 0x40}, N(MAP_NORESERVE),
		       N(MAP_POPULATE), N(MAP_NONBLOCK), N(MAP_GROWSDOWN), N(MAP_DENYWRITE),
		       N(MAP_EXECUTABLE), N(MAP_LOCKED), N(MAP_STACK), N(MAP_HUGETLB), N(MAP_SYNC),
		       N(MAP_FIXED_NOREPLACE))},
	{.name = "mremap", .flags = LIST(N(MREMAP_MAYMOVE), N(MREMAP_FIXED), N(MREMAP_DONTUNMAP))},
	{.name = "msync", .flags = LIST(N(MS_ASYNC), N(MS_INVALIDATE), N(MS_SYNC))},
	{.name = "madvise",
	 .choice_mask = ALL,
	 .choices =
		 LIST(N(MADV_NORMAL), N(MADV_RANDOM), N(MADV_SEQUENTIAL), N(MADV_WILLNEED),
		      N(MADV_DONTNEED), N(MADV_FREE), N(MADV_REMOVE), N(MADV_DONTFORK),
		      N(MADV_DOFORK), N(MADV_MERGEABLE), N(MADV_UNMERGEABLE), N(MADV_HUGEPAGE),
		      N(MADV_NOHUGEPAGE), N(MADV_DONTDUMP), N(MADV_DODUMP), N(MADV_WIPEONFORK),
		      N(MADV_KEEPONFORK), N(MADV_COLD), N(MADV_PAGEOUT), {"MADV_POPULATE_READ", 22},
		      {"MADV_POPULATE_WRITE", 23}, {"MADV_COLLAPSE", 25})},
	{.name = "fadvise",
	 .choice_mask = ALL,
	 .choices = LIST(N(POSIX_FADV_NORMAL), N(POSIX_FADV_RANDOM), N(POSIX_FADV_SEQUENTIAL),
			 N(POSIX_FADV_WILLNEED), N(POSIX_FADV_DONTNEED), N(POSIX_FADV_NOREUSE))},
	{.name = "whence",
	 .choice_mask = ALL,
	 .choices = LIST(N(SEEK_SET), N(SEEK_CUR), N(SEEK_END), N(SEEK_DATA), N(SEEK_HOLE))},
	{.name = "fcntl",
	 .choice_mask = ALL,
	 .choices = LIST(N(F_DUPFD), N(F_GETFD), N(F_SETFD), N(F_GETFL), N(F_SETFL), N(F_GETLK),
			 N(F_SETLK), N(F_SETLKW), N(F_SETOWN), N(F_GETOWN), N(F_SETSIG),
			 N(F_GETSIG), N(F_SETOWN_EX), N(F_GETOWN_EX), N(F_OFD_GETLK),
			 N(F_OFD_SETLK), N(F_OFD_SETLKW), N(F_SETLEASE), N(F_GETLEASE), N(F_NOTIFY),
			 N(F_DUPFD_CLOEXEC), N(F_SETPIPE_SZ), N(F_GETPIPE_SZ), N(F_ADD_SEALS),
			 N(F_GET_SEALS))},
	{.name = "descriptor", .flags = LIST(N(FD_CLOEXEC))},
	{.name = "ioctl",
	 .choice_mask = ALL,
	 .choices =
		 LIST(N(TCGETS), N(TCSETS), N(TCSETSW), N(TCSETSF), {"TCGETS2", 0x802c542a},
		      N(TCFLSH), N(TCSBRK), N(TIOCSCTTY), N(TIOCGPGRP), N(TIOCSPGRP), N(TIOCOUTQ),
		      N(TIOCGWINSZ), N(TIOCSWINSZ), N(TIOCNOTTY), N(TIOCGPTN), N(TIOCSPTLCK),
		      N(TIOCGPTPEER), N(FIONREAD), N(FIONBIO), N(FIONCLEX), N(FIOCLEX), N(FIOASYNC),
		      {"FICLONE", 0x40049409}, {"FS_IOC_FIEMAP", 0xc020660b},
		      {"FS_IOC_GETFLAGS", 0x80086601}, {"FS_IOC_SETFLAGS", 0x40086602},
		      {"BLKGETSIZE64", 0x80081272}, N(SIOCGIFNAME), N(SIOCGIFCONF), N(SIOCGIFFLAGS),
		      N(SIOCGIFADDR), N(SIOCGIFMTU), N(SIOCGIFHWADDR), N(SIOCGIFINDEX))},
	{.name = "flock", .flags = LIST(N(LOCK_SH), N(LOCK_EX), N(LOCK_NB), N(LOCK_UN))},
	{.name = "futex",
	 .choice_mask = 0xff,
	 .choices = LIST(
		 N(FUTEX_WAIT), N(FUTEX_WAKE), N(FUTEX_REQUEUE), N(FUTEX_CMP_REQUEUE),
		 N(FUTEX_WAKE_OP), N(FUTEX_LOCK_PI), N(FUTEX_UNLOCK_PI), N(FUTEX_TRYLOCK_PI),
		 N(FUTEX_WAIT_BITSET), N(FUTEX_WAKE_BITSET), N(FUTEX_WAIT_REQUEUE_PI),
		 N(FUTEX_CMP_REQUEUE_PI), N(FUTEX_WAIT_PRIVATE), N(FUTEX_WAKE_PRIVATE),
		 N(FUTEX_REQUEUE_PRIVATE), N(FUTEX_CMP_REQUEUE_PRIVATE), N(FUTEX_WAKE_OP_PRIVATE),
		 N(FUTEX_LOCK_PI_PRIVATE), N(FUTEX_UNLOCK_PI_PRIVATE), N(FUTEX_TRYLOCK_PI_PRIVATE),
		 N(FUTEX_WAIT_BITSET_PRIVATE), N(FUTEX_WAKE_BITSET_PRIVATE)),
	 .flags = LIST(N(FUTEX_CLOCK_REALTIME))},
	{.name = "clone",
	 .flags = LIST(N(CLONE_VM), N(CLONE_FS), N(CLONE_FILES), N(CLONE_SIGHAND), N(CLONE_PIDFD),
		       N(CLONE_PTRACE), N(CLONE_VFORK), N(CLONE_PARENT), N(CLONE_THREAD),
		       N(CLONE_NEWNS), N(CLONE_SYSVSEM), N(CLONE_SETTLS), N(CLONE_PARENT_SETTID),
		       N(CLONE_CHILD_CLEARTID), N(CLONE_UNTRACED), N(CLONE_CHILD_SETTID),
		       N(CLONE_NEWCGROUP), N(CLONE_NEWUTS), N(CLONE_NEWIPC), N(CLONE_NEWUSER),
		       N(CLONE_NEWPID), N(CLONE_NEWNET), N(CLONE_IO), N(SIGCHLD))},
	{.name = "family",
	 .choice_mask = ALL,
	 .choices =
		 LIST(N(AF_UNSPEC), N(AF_UNIX), N(AF_INET), N(AF_INET6), N(AF_NETLINK),
		      N(AF_PACKET), N(AF_CAN), N(AF_BLUETOOTH), N(AF_ALG), N(AF_VSOCK), N(AF_XDP))},
	{.name = "socket",
	 .choice_mask = 0xf,
	 .choices = LIST(N(SOCK_STREAM), N(SOCK_DGRAM), N(SOCK_RAW), N(SOCK_SEQPACKET)),
	 .flags = LIST(N(SOCK_CLOEXEC), N(SOCK_NONBLOCK))},
	{.name = "accept", .flags = LIST(N(SOCK_CLOEXEC), N(SOCK_NONBLOCK))},
	{.name = "protocol",
	 .choice_mask = ALL,
	 .choices = LIST(N(IPPROTO_IP), N(IPPROTO_ICMP), N(IPPROTO_TCP), N(IPPROTO_UDP),
			 N(IPPROTO_ICMPV6), N(IPPROTO_SCTP), N(IPPROTO_RAW), N(IPPROTO_MPTCP))},
	{.name = "level",
	 .choice_mask = ALL,
	 .choices = LIST(N(SOL_IP), N(SOL_SOCKET), N(SOL_TCP), N(SOL_UDP), N(SOL_IPV6),
			 N(SOL_NETLINK), N(SOL_PACKET))},
	{.name = "sockopt",
	 .choice_mask = ALL,
	 .choices = LIST(N(SO_DEBUG), N(SO_REUSEADDR), N(SO_TYPE), N(SO_ERROR), N(SO_BROADCAST),
			 N(SO_SNDBUF), N(SO_RCVBUF), N(SO_KEEPALIVE), N(SO_LINGER), N(SO_REUSEPORT),
			 N(SO_PASSCRED), N(SO_PEERCRED), N(SO_RCVLOWAT), N(SO_RCVTIMEO),
			 N(SO_SNDTIMEO), N(SO_BINDTODEVICE), N(SO_ACCEPTCONN), N(SO_MARK),
			 N(SO_PROTOCOL), N(SO_DOMAIN), N(SO_ZEROCOPY))},
	{.name = "tcpopt",
	 .choice_mask = ALL,
	 .choices = LIST(N(TCP_NODELAY), N(TCP_MAXSEG), N(TCP_CORK), N(TCP_KEEPIDLE),
			 N(TCP_KEEPINTVL), N(TCP_KEEPCNT), N(TCP_DEFER_ACCEPT), N(TCP_INFO),
			 N(TCP_QUICKACK), N(TCP_CONGESTION), N(TCP_USER_TIMEOUT), N(TCP_FASTOPEN),
			 N(TCP_NOTSENT_LOWAT))},
	{.name = "msg",
	 .flags = LIST(N(MSG_OOB), N(MSG_PEEK), N(MSG_DONTROUTE), N(MSG_CTRUNC), N(MSG_TRUNC),
		       N(MSG_DONTWAIT), N(MSG_EOR), N(MSG_WAITALL), N(MSG_CONFIRM), N(MSG_ERRQUEUE),
		       N(MSG_NOSIGNAL), N(MSG_MORE), N(MSG_WAITFORONE), N(MSG_ZEROCOPY),
		       N(MSG_FASTOPEN), N(MSG_CMSG_CLOEXEC))},
	{.name = "shutdown",
	 .choice_mask = ALL,
	 .choices = LIST(N(SHUT_RD), N(SHUT_WR), N(SHUT_RDWR))},
	{.name = "sigmask",
	 .choice_mask = ALL,
	 .choices = LIST(N(SIG_BLOCK), N(SIG_UNBLOCK), N(SIG_SETMASK))},
	{.name = "wait",
	 .flags = LIST(N(WNOHANG), N(WEXITED), N(WSTOPPED), N(WCONTINUED), N(WNOWAIT), N(__WCLONE),
		       N(__WALL), N(__WNOTHREAD))},
	{.name = "idtype",
	 .choice_mask = ALL,
	 .choices = LIST(N(P_ALL), N(P_PID), N(P_PGID), {"P_PIDFD", 3})},
	{.name = "rlimit",
	 .choice_mask = ALL,
	 .choices = LIST(N(RLIMIT_CPU), N(RLIMIT_FSIZE), N(RLIMIT_DATA), N(RLIMIT_STACK),
			 N(RLIMIT_CORE), N(RLIMIT_RSS), N(RLIMIT_NPROC), N(RLIMIT_NOFILE),
			 N(RLIMIT_MEMLOCK), N(RLIMIT_AS), N(RLIMIT_LOCKS), N(RLIMIT_SIGPENDING),
			 N(RLIMIT_MSGQUEUE), N(RLIMIT_NICE), N(RLIMIT_RTPRIO), N(RLIMIT_RTTIME))},
	{.name = "rusage",
	 .choice_mask = ALL,
	 .choices = LIST(N(RUSAGE_SELF), N(RUSAGE_CHILDREN), N(RUSAGE_THREAD))},
	{.name = "itimer",
	 .choice_mask = ALL,
	 .choices = LIST(N(ITIMER_REAL), N(ITIMER_VIRTUAL), N(ITIMER_PROF))},
	{.name = "random", .flags = LIST(N(GRND_NONBLOCK), N(GRND_RANDOM), N(GRND_INSECURE))},
	{.name = "rename",
	 .flags = LIST(N(RENAME_NOREPLACE), N(RENAME_EXCHANGE), N(RENAME_WHITEOUT))},
	{.name = "epoll_ctl",
	 .choice_mask = ALL,
	 .choices = LIST(N(EPOLL_CTL_ADD), N(EPOLL_CTL_DEL), N(EPOLL_CTL_MOD))},
	{.name = "epoll", .flags = LIST(N(EPOLL_CLOEXEC))},
	{.name = "eventfd",
	 .flags = LIST({"EFD_SEMAPHORE", 1}, {"EFD_CLOEXEC", O_CLOEXEC},
		       {"EFD_NONBLOCK", O_NONBLOCK})},
	{.name = "timerfd",
	 .flags = LIST({"TFD_CLOEXEC", O_CLOEXEC}, {"TFD_NONBLOCK", O_NONBLOCK})},
	{.name = "signalfd",
	 .flags = LIST({"SFD_CLOEXEC", O_CLOEXEC}, {"SFD_NONBLOCK", O_NONBLOCK})},
	{.name = "inotify", .flags = LIST({"IN_CLOEXEC", O_CLOEXEC}, {"IN_NONBLOCK", O_NONBLOCK})},
	{.name = "memfd", .flags = LIST(N(MFD_CLOEXEC), N(MFD_ALLOW_SEALING), N(MFD_HUGETLB))},
	{.name = "close_range", .flags = LIST(N(CLOSE_RANGE_UNSHARE), N(CLOSE_RANGE_CLOEXEC))},
	{.name = "arch_prctl",
	 .choice_mask = ALL,
	 .choices = LIST({"ARCH_SET_GS", 0x1001}, {"ARCH_SET_FS", 0x1002}, {"ARCH_GET_FS", 0x1003},
			 {"ARCH_GET_GS", 0x1004})},
	{.name = "prctl",
	 .choice_mask = ALL,
	 .choices = LIST(N(PR_SET_PDEATHSIG), N(PR_GET_PDEATHSIG), N(PR_GET_DUMPABLE),
			 N(PR_SET_DUMPABLE), N(PR_SET_KEEPCAPS), N(PR_SET_NAME), N(PR_GET_NAME),
			 N(PR_GET_SECCOMP), N(PR_SET_SECCOMP), N(PR_CAPBSET_READ),
			 N(PR_CAPBSET_DROP), N(PR_SET_TIMERSLACK), N(PR_SET_CHILD_SUBREAPER),
			 N(PR_SET_NO_NEW_PRIVS), N(PR_GET_NO_NEW_PRIVS), N(PR_SET_THP_DISABLE),
			 N(PR_CAP_AMBIENT), N(PR_SET_PTRACER), {"PR_SET_VMA", 0x53564d41})},
	{.name = "clock",
	 .choice_mask = ALL,
	 .choices =
		 LIST(N(CLOCK_REALTIME), N(CLOCK_MONOTONIC), N(CLOCK_PROCESS_CPUTIME_ID),
		      N(CLOCK_THREAD_CPUTIME_ID), N(CLOCK_MONOTONIC_RAW), N(CLOCK_REALTIME_COARSE),
		      N(CLOCK_MONOTONIC_COARSE), N(CLOCK_BOOTTIME), N(CLOCK_TAI))},
	{.name = "timer", .flags = LIST(N(TIMER_ABSTIME))},
	{.name = "mount",
	 .flags = LIST(N(MS_RDONLY), N(MS_NOSUID), N(MS_NODEV), N(MS_NOEXEC), N(MS_SYNCHRONOUS),
		       N(MS_REMOUNT), N(MS_NOATIME), N(MS_NODIRATIME), N(MS_BIND), N(MS_MOVE),
		       N(MS_REC), N(MS_SILENT), N(MS_UNBINDABLE), N(MS_PRIVATE), N(MS_SLAVE),
		       N(MS_SHARED), N(MS_RELATIME), N(MS_STRICTATIME))},
	{.name = "umount",
	 .flags = LIST(N(MNT_FORCE), N(MNT_DETACH), N(MNT_EXPIRE), N(UMOUNT_NOFOLLOW))},
	{.name = "splice",
	 .flags = LIST(N(SPLICE_F_MOVE), N(SPLICE_F_NONBLOCK), N(SPLICE_F_MORE), N(SPLICE_F_GIFT))},
	{.name = "fallocate",
	 .flags = LIST(N(FALLOC_FL_KEEP_SIZE), N(FALLOC_FL_PUNCH_HOLE), N(FALLOC_FL_COLLAPSE_RANGE),
		       N(FALLOC_FL_ZERO_RANGE), N(FALLOC_FL_INSERT_RANGE),
		       N(FALLOC_FL_UNSHARE_RANGE))},
};

const struct constant_set *constant_set_named(const char *name, const struct arch *arch)
{
	for (const struct constant_set *set = sets; set < sets + ARRAY_SIZE(sets); set++)
		if (text_equal(set->name, name) && (!set->arch || set->arch == arch))
			return set;
	return NULL;
}

static void write_part(struct out *out, const char *text, bool *is_first)
{
	out_repeat(out, '|', !*is_first);
	out_text(out, text);
	*is_first = false;
}

void constants_write(struct out *out, const struct constant_set *set, uint32_t value)
{
	bool is_first = true;

	for (const struct constant *choice = set->choices; choice && choice->name && is_first;
	     choice++) {
		if ((value & set->choice_mask) != choice->value)
			continue;
		write_part(out, choice->name, &is_first);
		value &= ~set->choice_mask;
	}
	for (const struct constant *flag = set->flags; flag && flag->name && value; flag++) {
		if ((value & flag->value) != flag->value)
			continue;
		write_part(out, flag->name, &is_first);
		value &= ~flag->value;
	}
	if (!value && !is_first)
		return;
	write_part(out, value > 9 ? "0x" : "", &is_first);
	out_hex(out, value, 0);
}

void signal_write(struct out *out, int number)
{
	enum { FIRST_REAL_TIME = 32, LAST = 64 };

	if (number == SIGIO)
		out_text(out, "SIGIO");
	else if (number > 0 && number < FIRST_REAL_TIME)
		out_printf(out, "SIG%s", sigabbrev_np(number));
	else if (number == FIRST_REAL_TIME)
		out_text(out, "SIGRTMIN");
	else if (number > FIRST_REAL_TIME && number <= LAST)
		out_printf(out, "SIGRT_%d", number - FIRST_REAL_TIME);
	else
		out_i64(out, number, 0);
}

static const char *kernel_errno_name(int number)
{
	enum { FIRST = 512 };
	static const char *const names[] = {"ERESTARTSYS", "ERESTARTNOINTR", "ERESTARTNOHAND", NULL,
					    "ERESTART_RESTARTBLOCK"};

	return (size_t)number - FIRST < ARRAY_SIZE(names) ? names[number - FIRST] : NULL;
}

const char *errno_name(int number)
{
	return kernel_errno_name(number) ?: strerrorname_np(number);
}

const char *errno_description(int number)
{
	return kernel_errno_name(number) ? "Interrupted by a signal, and may be restarted"
					 : strerrordesc_np(number);
}
