#pragma once

#include "common/contract/ruling.hpp"

namespace shakedown {

// What one launch brings to the ruling: the hardware that it saw, and its results.
class Launch {
 public:
  explicit Launch(const RunRecord& run, const std::string& doubt = {})
      : schema_(run.schema), machine_{.hosts = {}, .doubt = doubt, .one_launch = true} {
    for (const std::string& host : run.hosts) machine_.hosts.add(host, machine_.hosts.members++);
    for (const Fields& device : run.devices)
      machine_.devices.emplace(machine_.hosts.find(device.text("host")).value_or(0), device);
    witness_.ranks_per_node = run.ranks_per_node;
    for (Id host = 0; host < machine_.hosts.members; ++host) witness_.hosts.push_back(host);
  }

  void add(Result result) {
    correct_timer(result);
    witness_.storage = result.details.only({"filesystem", "mount"});
    result.details = {};
    result.detail_lists = {};
    if (!result.subject.has("host") && witness_.hosts.size() == 1)
      result.subject = merged({{"host", machine_.hosts.names[0]}}, result.subject);
    std::vector<Id> hosts;
    for (const auto& [key, name] : result.subject.only({"host", "peer"}))
      add_once(hosts, machine_.hosts.find(name.text()).value_or(machine_.hosts.members));
    machine_.hosts.place(result.subject, hosts);
    const std::string axes = result.parameters.only(schema_.axis_names()).str();
    results_[axes].emplace_back(std::move(result), hosts.empty() ? witness_.hosts : hosts);
  }

  // False if every clause is about other hosts.
  bool is_concerned(const std::vector<BoundClause>& clauses) const {
    return clauses.empty() || std::ranges::any_of(clauses, [&](const BoundClause& bound) {
             std::vector<std::string> absent;
             return std::ranges::none_of(named_ends(bound, machine_.hosts, absent),
                                         &std::set<Id>::empty);
           });
  }

  Verdict verdict(const BoundClause& bound) {
    return rule(schema_, bound, machine_, [&](const Case& c) { return exhibits(bound.clause, c); })
        .verdict;
  }

 private:
  std::vector<Exhibit> exhibits(const Clause& clause, const Case& wanted) {
    std::map<std::string, Id> numbers;
    const auto number = [&](const std::string& text) {
      return numbers.emplace(text, numbers.size()).first->second;
    };
    std::vector<Exhibit> all;
    // Each node's result repeats the figures of the file system, which are of the whole run.
    const bool whole = rule_holds("files=per-rank", wanted) && witness_.hosts.size() > 1 &&
                       !clause.metric.starts_with("node_");
    for (const auto& [result, hosts] : results_[wanted.str()]) {
      const Fields& subject = whole ? file_system_ = result.subject.only({"path"}) : result.subject;
      all.push_back({&witness_, &result.parameters, &subject, whole ? &witness_.hosts : &hosts,
                     result.status, &result.reason, &result.labels,
                     result.figure(clause.metric, clause.stat),
                     result.metrics.contains(clause.metric) ? result.samples() : 0,
                     number(result.parameters.str()), number(subject_identity(schema_, subject)),
                     number(subject.only(schema_.subject).str())});
    }
    return all;
  }

  Schema schema_;
  Machine machine_;
  Witness witness_;
  Fields file_system_;
  std::map<std::string, std::vector<std::pair<Result, std::vector<Id>>>> results_;  // by their axes
};

}  // namespace shakedown
