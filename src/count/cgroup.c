#include "count/cgroup.h"

#include "base/file.h"
#include "base/text.h"

#include <errno.h>
#include <limits.h>
#include <mntent.h>
#include <regex.h>
#include <stdio.h>

/* A version 1 hierarchy with the perf_event controller comes before the unified one. */
static struct tacho_error *find_root(char root[static PATH_MAX])
{
	FILE *mounts = setmntent("/proc/mounts", "re");
	char line[2 * PATH_MAX];
	struct mntent entry;

	if (!mounts)
		return error_from_errno(errno, "cannot read /proc/mounts");
	*root = '\0';
	while (getmntent_r(mounts, &entry, line, sizeof(line)))
		if ((text_equal(entry.mnt_type, "cgroup") && hasmntopt(&entry, "perf_event")) ||
		    (text_equal(entry.mnt_type, "cgroup2") && !*root))
			snprintf(root, PATH_MAX, "%s", entry.mnt_dir);
	endmntent(mounts);
	return *root ? NULL
		     : error_hint(error_new("no cgroup file system is mounted"),
				  "mount one: sudo mount -t cgroup2 none /sys/fs/cgroup");
}

struct tacho_error *cgroup_open(const char *name, int *fd)
{
	char root[PATH_MAX];

	TRY(find_root(root));
	AUTO_FREE char *path =
		text_starts_with(name, root) ? strdup(name) : text_format("%s/%s", root, name);
	TRY_ALLOC(path);
	*fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (*fd < 0)
		return error_hint(error_from_errno(errno, "cannot open the cgroup '%s'", name),
				  "name a folder of %s, as /proc/PID/cgroup does", root);
	return NULL;
}

/* Appends every cgroup, the root first, as "". */
static struct tacho_error *list_cgroups(struct arena *arena, string_vec *paths)
{
	AUTO_CLOSE int root = -1;
	struct stat status;

	TRY(cgroup_open("", &root));
	TRY(VEC_PUSH(paths, ""));
	for (size_t i = 0; i < paths->count; i++) {
		AUTO_VEC string_vec entries = {0};
		const char *parent = paths->items[i];

		TRY(error_unless_optional(folder_list(root, i ? parent : ".", arena, &entries)));
		VEC_FOREACH(entry, &entries) {
			const char *path =
				arena_format(arena, "%s%s%s", parent, i ? "/" : "", *entry);

			TRY_ALLOC(path);
			if (fstatat(root, path, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
			    S_ISDIR(status.st_mode))
				TRY(VEC_PUSH(paths, path));
		}
	}
	return NULL;
}

struct tacho_error *cgroup_expand(struct arena *arena, const char *pattern, string_vec *names)
{
	AUTO_VEC string_vec paths = {0};
	size_t before = names->count;
	regex_t expression;

	if (!strpbrk(pattern, "{}[]()|*+?^$"))
		return VEC_PUSH(names, pattern);
	TRY(list_cgroups(arena, &paths));
	TRY(VEC_RESERVE(names, paths.count));
	if (regcomp(&expression, pattern, REG_EXTENDED | REG_NOSUB))
		return error_new("'%s' is not a regular expression", pattern);
	VEC_FOREACH(path, &paths)
		if (regexec(&expression, *path, 0, NULL, 0) == 0)
			names->items[names->count++] = **path ? *path : "/";
	regfree(&expression);
	return names->count > before ? NULL : error_new("no cgroup matches '%s'", pattern);
}
