//! The memory limit of a Linux control group, as containers and batch schedulers set it.

use std::fs::read_to_string;
use std::path::{Path, PathBuf};

/// Bytes left under the tightest limit on this process's group or on one above it.
pub fn memory_left() -> Option<u64> {
    let groups = read_to_string("/proc/self/cgroup").ok()?;
    let mounts = read_to_string("/proc/self/mountinfo").ok()?;
    let (mount, group, version_1) = locate(&groups, &mounts)?;
    // The page cache counts against a limit but is given back on demand, so it is left out. Shared
    // memory and tmpfs are listed as cache too, but cannot be given back.
    let (limit_file, used_keys) = if version_1 {
        ("memory.limit_in_bytes", ["total_rss", "total_shmem"])
    } else {
        ("memory.max", ["anon", "shmem"])
    };
    let left = |group: &Path| {
        let read = |file| read_to_string(mount.join(group).join(file)).ok();
        // No limit reads "max" in version 2, and nearly 2⁶³ in version 1.
        let limit =
            read(limit_file)?.trim().parse::<u64>().ok().filter(|&limit| limit < 1 << 62)?;
        let stats = read("memory.stat")?;
        let stats = stats.lines().filter_map(|line| line.split_once(' '));
        let used = stats.filter(|(key, _)| used_keys.contains(key));
        let used = used.map(|(_, bytes)| bytes.parse::<u64>().ok()).sum::<Option<u64>>()?;
        Some(limit.saturating_sub(used))
    };
    group.ancestors().filter_map(left).min()
}

/// Where the memory controller is mounted, the group below that, and whether it is of version 1.
fn locate<'a>(groups: &'a str, mounts: &str) -> Option<(PathBuf, &'a Path, bool)> {
    let has_memory = |list: &str| list.split(',').any(|name| name == "memory");
    let groups = || groups.lines().filter_map(|line| line.split_once(':')?.1.split_once(':'));
    let (controllers, group) = groups()
        .find(|&(controllers, _)| has_memory(controllers))
        .or_else(|| groups().find(|(controllers, _)| controllers.is_empty()))?;
    let version_1 = !controllers.is_empty();
    mounts.lines().find_map(|line| {
        let (place, kind) = line.split_once(" - ")?;
        let fits = match kind.split_once(' ')? {
            ("cgroup", options) => version_1 && has_memory(options.rsplit(' ').next()?),
            (kind, _) => !version_1 && kind == "cgroup2",
        };
        let mut fields = place.split(' ').skip(3);
        let (root, mount) = (fields.next()?, fields.next().filter(|_| fits)?);
        Some((mount.into(), Path::new(group).strip_prefix(root).ok()?, version_1))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_group_is_found_below_its_mount() {
        let mounts = "37 36 0:33 / /sys/fs/cgroup/cpu rw - cgroup cgroup rw,cpu\n\
                      40 36 0:36 /docker/a /sys/fs/cgroup/memory rw - cgroup cgroup rw,memory\n\
                      46 36 0:42 / /sys/fs/cgroup/unified rw shared:4 - cgroup2 cgroup2 rw\n";
        let found = |mount: &str, group, old| Some((mount.into(), Path::new(group), old));
        assert_eq!(
            locate("4:memory:/docker/a\n1:cpu:/\n0::/other\n", mounts),
            found("/sys/fs/cgroup/memory", "", true)
        );
        assert_eq!(
            locate("1:cpu:/\n0::/slurm/job:7\n", mounts),
            found("/sys/fs/cgroup/unified", "slurm/job:7", false)
        );
        assert_eq!(locate("1:cpu:/\n", mounts), None);
    }
}
