#include "machine/permissions.h"

#include "base/file.h"

#include <linux/capability.h>
#include <string.h>
#include <sys/syscall.h>

/* Capabilities count only in the first user namespace, whose map spans every id. */
static bool in_first_user_namespace(void)
{
	char map[128];

	return !file_read_value(AT_FDCWD, "/proc/self/uid_map", map, sizeof(map)) ||
	       strstr(map, "4294967295");
}

static bool has_capability(int capability)
{
	struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};

	if (syscall(SYS_capget, &header, sets) < 0)
		return false;
	return sets[CAP_TO_INDEX(capability)].effective & CAP_TO_MASK(capability) &&
	       in_first_user_namespace();
}

struct permissions permissions_read(void)
{
	struct permissions permissions = {.administrator = has_capability(CAP_SYS_ADMIN)};

	permissions.privileged = permissions.administrator || has_capability(CAP_PERFMON);
	permissions.has_perf_events = file_read_int(
		AT_FDCWD, "/proc/sys/kernel/perf_event_paranoid", &permissions.paranoid);
	return permissions;
}

bool nmi_watchdog_enabled(void)
{
	int enabled = 0;

	file_read_int(AT_FDCWD, "/proc/sys/kernel/nmi_watchdog", &enabled);
	return enabled > 0;
}
