#pragma once

#include "acceptance/signoff/campaign/campaign.hpp"

namespace shakedown::signoff {

// "xfs at /local"
std::string describe_mount(const Run& run);

// Whether the figures of one clause are of the file system that it means.
class Mounts {
 public:
  explicit Mounts(const Hosts& hosts) : hosts_(hosts) {}

  // Any result shows that its mount exists, though it be void or set aside.
  void note(const Run& run, const std::vector<Id>& hosts);
  std::string debt_in(const Exhibits& evidence, const Exhibits& set_aside) const;

 private:
  std::string odd_mount(const Exhibits& evidence) const;
  std::string missing_mount(const Exhibits& evidence) const;
  std::string fallen_through(const Exhibits& evidence) const;
  std::string on_any_node(const std::string& path, const std::vector<Id>& hosts) const;

  const Hosts& hosts_;
  std::set<std::string> mounts_;
};

// Empty unless a shared file system was tested again in another folder, which may be another pool.
std::string folder_left_behind(const Clause& clause, const Exhibits& evidence,
                               const Exhibits& set_aside);

// Empty unless nodes' own disks differ in their format, as where a system disk stands in for one.
std::string odd_disk(const Hosts& hosts, const Clause& clause, const Exhibits& evidence,
                     const Exhibits& set_aside);

// Takes out the disks that stood in for a shared file system, on a few of its clients that lacked
// it until their repair.
void drop_stand_ins(const Exhibits& evidence, Exhibits& set_aside);

}  // namespace shakedown::signoff
