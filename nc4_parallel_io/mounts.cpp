#include "nc4_parallel_io/mounts.hpp"

#include <mntent.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <set>
#include <vector>

#include "common/base/text.hpp"

namespace shakedown::nc4 {
namespace {

// A line of mountinfo, which alone says what part of which device a mount shows.
struct Entry {
  std::string id, parent, device, root, point, type, source;
  std::vector<std::string> options;  // of the file system
};

std::string unescaped(std::string field) {
  for (const auto& [code, character] :
       {std::pair("\\040", " "), {"\\011", "\t"}, {"\\012", "\n"}, {"\\134", "\\"}})
    field = replace_all(field, code, character);
  return field;
}

std::vector<Entry> mount_table() {
  std::vector<Entry> table;
  std::ifstream file("/proc/self/mountinfo");
  for (std::string line; std::getline(file, line);) {
    const std::vector<std::string> fields = each_of(split(line, ' '), unescaped);
    const auto dash = std::ranges::find(fields, "-");
    if (dash - fields.begin() >= 6 && fields.end() - dash >= 4) {
      table.push_back({fields[0], fields[1], fields[2], fields[3], fields[4], dash[1], dash[2],
                       split(dash[3], ',')});
    }
  }
  return table;
}

// With one slash at its end, so that whole names are compared.
std::string as_folder(const std::string& path) {
  return (std::filesystem::path(path) / "").lexically_normal();
}

bool lies_in(const std::string& path, const std::string& folder) {
  return as_folder(path).starts_with(as_folder(folder));
}

// What is left of `path` below `folder`.
std::string below(const std::string& path, const std::string& folder) {
  return as_folder(path).substr(as_folder(folder).size());
}

// The mount that `path` enters next, from `outer` or at first. One on a folder above hides any
// other.
const Entry* next_mount(const std::vector<Entry>& table, const std::string& path,
                        const Entry* outer) {
  const Entry* next = nullptr;
  for (const Entry& entry : table) {
    if (&entry == outer || !lies_in(path, entry.point)) continue;
    const auto is_parent = [&](const Entry& other) {
      return &other != &entry && other.id == entry.parent;
    };
    const bool follows =
        outer != nullptr ? is_parent(*outer) : std::ranges::none_of(table, is_parent);
    if (follows && (next == nullptr || lies_in(next->point, entry.point))) next = &entry;
  }
  return next;
}

const Entry* entry_of(const std::vector<Entry>& table, const std::string& path) {
  const Entry* own = nullptr;
  while (const Entry* next = next_mount(table, path, own)) own = next;
  return own;
}

// Where `path` is written, if `own` is an overlay whose upper folder is in sight; or else `path`.
std::string written_at(const std::vector<Entry>& table, const Entry& own, const std::string& path) {
  for (const std::string& option : own.options) {
    if (own.type != "overlay" || !option.starts_with("upperdir=/")) continue;
    std::error_code hidden;
    const std::string upper = std::filesystem::canonical(option.substr(option.find('/')), hidden);
    const Entry* disk = hidden ? nullptr : entry_of(table, upper);
    if (disk != nullptr && disk->type != "overlay")
      return as_folder(upper) + below(own.root, "/") + below(path, own.point);
  }
  return path;
}

// Mounts of a server's exports may share a device number, and come in any order.
const Entry& first_mount(const std::vector<Entry>& table, const Entry& own) {
  const Entry* whole = &own;
  for (const Entry& entry : table) {
    if (!own.source.starts_with("/dev/") || entry.device != own.device) continue;
    if (lies_in(whole->root, entry.root) && (entry.root != whole->root || &entry < whole))
      whole = &entry;
  }
  return *whole;
}

// Those that a block device is a part of or is made of, or else itself. `device` is its folder in
// sysfs.
std::set<std::string> drives_under(const std::filesystem::path& device) {
  std::error_code absent;
  if (std::filesystem::exists(device / "partition", absent))
    return {std::filesystem::canonical(device / "..", absent).filename()};
  std::set<std::string> drives;
  for (const auto& part : std::filesystem::directory_iterator(device / "slaves", absent))
    drives.merge(drives_under(part.path()));
  const std::string name = std::filesystem::canonical(device, absent).filename();
  return drives.empty() && !absent ? std::set{name} : drives;
}

// Its block device, or the first under that.
std::string drive_of(const Mount& mount) {
  if (!mount.drives.empty()) return split(mount.drives, ',').front();
  return mount.source.starts_with("/dev/") ? std::filesystem::path(mount.source).filename() : "";
}

// A volume is as quick as memory in the stripes that lie there.
bool has_ram_drive(const Mount& mount) {
  const auto is_ram = [](const std::string& device) {
    return device.starts_with("/dev/ram") || device.starts_with("/dev/zram");
  };
  return is_ram(mount.source) ||
         std::ranges::any_of(split(mount.drives, ','),
                             [&](const std::string& drive) { return is_ram("/dev/" + drive); });
}

// Empty unless it is on a loop device.
std::string loop_setting(const Mount& mount, const std::string& name) {
  const std::string device = drive_of(mount);
  if (!device.starts_with("loop")) return {};
  std::string value;
  std::getline(std::ifstream("/sys/block/" + device + "/loop/" + name), value);
  return value;
}

// Whether a folder of some disk is bound where fstab has a whole one. Btrfs mounts its subvolumes
// so.
bool stands_in_for(const mntent& listed, const std::string& path, const Mount& mount) {
  return as_folder(listed.mnt_dir) == as_folder(mount.point) && mount.volume != mount.point &&
         mount.source.starts_with("/dev/") && mount.type != "btrfs" &&
         hasmntopt(&listed, "bind") == nullptr && hasmntopt(&listed, "rbind") == nullptr &&
         below(mount.path_on_volume, mount.volume) != below(path, mount.point);
}

// As where a container is given the mount of an image, and not the folder that holds it. The
// name of a deleted file may be of a folder that has since been covered.
bool is_out_of_sight(const std::string& file) {
  std::error_code forbidden;
  return !file.empty() && !std::filesystem::exists(file, forbidden) && !forbidden;
}

// The mount, then what each overlay or loop device lies on.
std::vector<Mount> layers_of(const Mount& mount) {
  constexpr std::size_t most_layers = 8;  // A mount may cover its own image, and seem to hold it.
  std::vector<Mount> layers = {mount};
  while (layers.size() < most_layers) {
    const Mount& top = layers.back();
    const bool shows_upper = top.type == "overlay" && top.volume != top.point;
    const std::string path = shows_upper ? top.path_on_volume : loop_setting(top, "backing_file");
    if (path.empty()) break;
    layers.push_back(mount_of(path));
  }
  return layers;
}

}  // namespace

Mount mount_of(const std::string& path) {
  const std::vector<Entry> table = mount_table();
  const Entry* own = entry_of(table, path);
  if (own == nullptr) return {"unknown", "", "", "", path};
  const std::string written = written_at(table, *own, path);
  const Entry &part = *entry_of(table, written), &whole = first_mount(table, part);
  std::set<std::string> drives = drives_under("/sys/dev/block/" + part.device);
  // A whole loop device's number goes to the next image once it is free.
  if (part.source.starts_with("/dev/loop")) drives.erase(part.source.substr(sizeof "/dev"));
  return {own->type,
          own->point,
          own->source,
          whole.point,
          as_folder(whole.point) + below(part.root, whole.root) + below(written, part.point),
          contains(own->options, "volatile") || contains(own->options, "fsync=volatile"),
          contains(part.options, "data=journal"),
          whole.root == "/" ? "" : whole.root,
          join({drives.begin(), drives.end()}, ",")};
}

bool lacks_its_mount(const std::string& path, const Mount& mount) {
  const std::vector<std::string> mounted =
      each_of(mount_table(), [](const Entry& entry) { return as_folder(entry.point); });
  const std::vector<Mount> stack = layers_of(mount);
  FILE* table = setmntent("/etc/fstab", "r");
  if (table == nullptr) return false;
  bool lacks = false;
  while (const mntent* listed = getmntent(table)) {
    std::string wanted = listed->mnt_dir;
    // It may lead through a link. One that is mounted is not touched, since its server may be dead.
    std::error_code absent;
    if (wanted.starts_with('/') && !contains(mounted, as_folder(wanted)))
      wanted = std::filesystem::canonical(wanted, absent);
    const auto is_missed_by = [&](const std::string& folder, const std::string& point) {
      return !absent && lies_in(folder, wanted) && !lies_in(point, wanted);
    };
    lacks = lacks || is_missed_by(path, mount.point) || stands_in_for(*listed, path, mount) ||
            std::ranges::any_of(stack, [&](const Mount& layer) {
              return is_missed_by(layer.path_on_volume, layer.volume);
            });
  }
  endmntent(table);
  return lacks;
}

bool is_ram_disk(const Mount& mount) {
  const std::vector<Mount> stack = layers_of(mount);
  const Mount& bottom = stack.back();
  if (stack.size() > 1 && bottom.type == "overlay") return true;
  return std::ranges::any_of(stack, [](const Mount& layer) {
    return layer.ignores_sync || contains(split("tmpfs ramfs devtmpfs rootfs", ' '), layer.type) ||
           has_ram_drive(layer) || is_out_of_sight(loop_setting(layer, "backing_file"));
  });
}

bool is_cached_image(const Mount& mount) {
  bool under_loop = false;
  for (const Mount& layer : layers_of(mount)) {
    if (under_loop && layer.ignores_direct) return true;
    if (!drive_of(layer).starts_with("loop")) continue;
    if (loop_setting(layer, "dio") != "1") return true;
    under_loop = true;
  }
  return false;
}

}  // namespace shakedown::nc4
