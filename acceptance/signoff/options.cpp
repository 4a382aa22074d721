#include "acceptance/signoff/options.hpp"

#include <CLI/CLI.hpp>
#include <filesystem>

#include "common/base/text.hpp"
#include "common/base/version.hpp"

namespace shakedown::signoff {
namespace {

// `--baseline old/*.jsonl new` would count all but one of the old files in the new campaign.
void refuse_spilt_baseline(const Options& options) {
  const auto folder = [](const std::string& path) {
    return std::filesystem::path(path).parent_path();
  };
  const std::vector<std::string>& words = options.command;
  for (std::size_t i = 2; i < words.size(); ++i) {
    const std::string &given = words[i - 1], &next = words[i];
    if (words[i - 2] != "--baseline" || !next.ends_with(".jsonl") ||
        !contains(options.results, next))
      continue;
    const auto beside = [&](const std::string& path) {
      return path.ends_with(".jsonl") && folder(path) == folder(given);
    };
    if (!beside(given) || !beside(next) ||
        std::all_of(options.results.begin(), options.results.end(), beside))
      continue;
    throw SharedError("--baseline takes one file or folder, so " + in_quotes(next) +
                      " would count as new; give the folder, or name new results before the flag");
  }
}

// So would `--baseline old/step-* new`, but there several folders may well be the new campaign.
std::string doubt_about_baseline(const Options& options) {
  const std::vector<std::string>& words = options.command;
  for (std::size_t i = 0; i + 3 < words.size(); ++i) {
    if (words[i] != "--baseline" || !contains(options.results, words[i + 2]) ||
        options.results.back() == words[i + 2])
      continue;
    return "--baseline takes only " + in_quotes(words[i + 1]) + ", so " + in_quotes(words[i + 2]) +
           " counts in this campaign; if that is meant, name it before the flag";
  }
  return {};
}

void add_ranks_per_node(const std::string& text, Options& options) {
  const std::vector<std::string> sides = split(text, '=');
  const std::uint64_t ranks = sides.size() == 2 ? parse_count(sides[1]) : 0;
  if (ranks == 0 || ranks > 1'000'000 || !contains(split(miniapp_names, ','), sides[0]))
    throw SharedError(in_quotes(text) + " is not a miniapp and a count, as in mpi_pingpong=4");
  options.plan_ranks_per_node[sides[0]] = ranks;
}

}  // namespace

void parse_options(const std::vector<std::string>& command, Options& options) {
  options.command = command;
  CLI::App app(
      "Judges a campaign of miniapp results against a contract, across launches and nodes.",
      "signoff");
  app.footer("Exit status: 0 PASS or VERIFIED, 1 INCOMPLETE, 2 WRONG, 5 FAIL.");
  // An unset shell variable must not drop the contract, or the hosts, without a word.
  const CLI::Validator not_empty(
      [](const std::string& text) { return text.empty() ? "the value is empty" : ""; }, "");
  const auto add = [&](const char* name, auto& target, const char* kind, const char* help) {
    return app.add_option(name, target, help)->type_name(kind)->check(not_empty);
  };
  std::string format = "table";
  std::vector<std::string> ranks_per_node;
  bool show_version = false;
  // First, so that it is known whatever is wrong with the other flags.
  add("--html", options.html, "FILE", "write the report as one page");
  add("RESULTS", options.results, "", "result files, and folders to search for .jsonl files");
  add("--limits", options.limits, "FILE", "the contract");
  add("--hosts", options.hosts, "LIST", "nodes that must be tested: a Slurm hostlist, or a file");
  add("--baseline", options.baseline, "RESULTS",
      "show what has changed since this one file or folder; may be repeated")
      ->allow_extra_args(false);
  add("--exclude-file", options.exclude_file, "FILE",
      "write the nodes to pull, for sbatch --exclude");
  add("--drain-file", options.drain_file, "FILE", "write the scontrol commands that drain them");
  add("--repairs", options.repairs, "FILE",
      "nodes and times; earlier results on them are set aside, and owed again");
  CLI::Option* plan = app.add_flag("--plan", options.plan, "print the steps that are still owed");
  plan->needs("--limits");
  add("--on", options.plan_on, "LIST", "plan only on these of the hosts")->needs(plan);
  add("--launches", options.plan_launches, "N", "plan at least this many launches of each subject")
      ->check(CLI::Range(1, 1'000'000))
      ->needs(plan);
  add("--ranks-per-node", ranks_per_node, "MINIAPP=N",
      "plan with this many, where a clause does not say; may be repeated")
      ->allow_extra_args(false)
      ->needs(plan);
  add("--format", format, "FORMAT", "what goes to standard output {table, csv, json} [table]")
      ->excludes(plan);
  app.add_flag("--verbose", options.verbose, "list everything, however long that is");
  app.add_flag("--version", show_version, "print the version and commit");
  try {
    app.parse(std::vector<std::string>(command.rbegin(), command.rend() - 1));
  } catch (const CLI::CallForHelp&) {
    options.print_instead = app.help();
    return;
  }
  if (show_version) {
    options.print_instead = "signoff " + version() + '\n';
    for (const auto& [name, value] : build_software()) {
      options.print_instead += wrap(name + ": " + value.text());
    }
    return;
  }
  const std::vector<std::string> formats = {"table", "csv", "json"};
  const auto found = std::find(formats.begin(), formats.end(), format);
  if (found == formats.end()) {
    throw SharedError("--format: " + in_quotes(format) + " is not one of table, csv, json");
  }
  options.format = static_cast<Format>(found - formats.begin());
  for (const std::string& text : ranks_per_node)
    within("--ranks-per-node", [&] { add_ranks_per_node(text, options); });
  if (options.results.empty() && !(options.plan && !options.hosts.empty())) {
    throw SharedError(
        "name result files or folders, as in: signoff --limits contract.csv results/");
  }
  refuse_spilt_baseline(options);
  options.doubt = doubt_about_baseline(options);
}

}  // namespace shakedown::signoff
