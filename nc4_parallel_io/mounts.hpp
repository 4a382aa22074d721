#pragma once

#include <string>

// What a folder lies on, as the mount tables have it. Each `path` must be canonical. No MPI.
namespace shakedown::nc4 {

struct Mount {
  std::string type, point, source;  // "ext4", "/scratch" and "/dev/sda1"
  // Where its disk is first mounted. It differs from `point` for a bind, a second mount, or an
  // overlay.
  std::string volume;
  std::string path_on_volume;  // the same folder, as it is reached from there
  bool ignores_sync = false;
  bool ignores_direct = false;  // It serves O_DIRECT from the page cache.
  // The folder of its disk that `volume` shows, if the whole is out of sight, as in a container.
  std::string subtree = {};
  std::string drives = {};  // "sda" or "sda,sdb", under a partition, a logical volume or a RAID
};

Mount mount_of(const std::string& path);

// Whether /etc/fstab puts the folder on a file system that is not mounted, so it lies on another.
bool lacks_its_mount(const std::string& path, const Mount& mount);

// Also under overlays and loop devices, where one of them ignores fsync, and where the disk under a
// loop device's file cannot be found.
bool is_ram_disk(const Mount& mount);

// A loop device without direct I/O, or over a file system that ignores that: its file stays in the
// page cache, whatever is evicted above it.
bool is_cached_image(const Mount& mount);

}  // namespace shakedown::nc4
