#include <csignal>
#include <stdexcept>

#include "acceptance/signoff/assessment.hpp"
#include "acceptance/signoff/report/commands.hpp"
#include "acceptance/signoff/report/output_file.hpp"
#include "acceptance/signoff/report/page.hpp"
#include "acceptance/signoff/report/terminal.hpp"
#include "common/base/text.hpp"
#include "common/run/output.hpp"

namespace shakedown::signoff {
namespace {

void complain(const std::string& message) { tell("signoff: " + printable(message) + '\n'); }

// A file that cannot be written makes the result incomplete, but hides no verdict.
void write_files(const Options& options, Assessment& assessment) {
  const auto attempt = [&](const std::string& path, auto render) {
    try {
      if (!path.empty()) write_file(path, render());
    } catch (const std::runtime_error& error) {
      complain(error.what());
      assessment.shortfalls.insert(assessment.shortfalls.begin(), error.what());
    }
  };
  std::vector<std::string>& warnings = assessment.warnings;
  if (!options.doubt.empty()) warnings.push_back(options.doubt);
  attempt(options.exclude_file, [&] { return render_exclude_list(assessment, warnings); });
  attempt(options.drain_file, [&] { return render_drain_commands(assessment, warnings); });
  attempt(options.html, [&] { return render_page(options, assessment, warnings); });
}

int run(const Options& options) {
  if (!options.print_instead.empty()) {
    write_standard_output(options.print_instead);
    return 0;
  }
  check_outputs(options);
  const Inputs inputs = read_inputs(options);
  Assessment assessment = assess(inputs);
  write_files(options, assessment);
  if (options.plan) {
    write_standard_output(render_plan(assessment));
    tell(render_verdicts_so_far(assessment));
    return 0;
  }
  for (const std::string& warning : assessment.warnings) complain("warning: " + warning);

  if (options.format == Format::csv) write_standard_output(render_csv(assessment));
  if (options.format == Format::json) write_standard_output(render_json(assessment));
  const auto print = options.format == Format::table ? write_standard_output : tell;
  print(render_summary(options, assessment));
  return exit_status(assessment.outcome());
}

// An earlier report must not be taken for this command's.
void stop(const Options& options, const std::string& cause) {
  complain(cause);
  try {
    if (set_report_aside(options.html)) write_file(options.html, render_page_of_error(cause));
  } catch (const std::runtime_error& error) {
    complain(std::string(error.what()) + ", so an earlier report still stands there");
  }
}

}  // namespace
}  // namespace shakedown::signoff

int main(int argc, char** argv) {
  using namespace shakedown;
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  signoff::Options options;
  try {
    signoff::parse_options({argv, argv + argc}, options);
    return signoff::run(options);
  } catch (const std::bad_alloc&) {
    signoff::stop(options, "out of memory; allow about 500 bytes for each result");
  } catch (const std::exception& error) {
    signoff::stop(options, error.what());
  }
  return exit_status(Outcome::incomplete);
}
