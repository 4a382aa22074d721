#include "common/arguments/command_line.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>

#include "common/arguments/units.hpp"

namespace shakedown {
namespace {

constexpr std::size_t help_indent = 28, help_width = 65, prose_width = 80;  // as CLI11 2.5 folds
const Choices<Format> formats = {
    {"table", Format::table}, {"csv", Format::csv}, {"json", Format::json}};

// What was given for each flag, by its name without dashes. A switch has one empty value.
using Given = std::map<std::string, std::vector<std::string>>;

std::string flag_of(const std::string& name) { return "--" + replace_all(name, "_", "-"); }

Option axis_option(const Axis& axis) {
  Option option{axis.name, "LIST", axis.help, axis.defaults};
  if (axis.kind == AxisKind::text) option.value_name = "TEXT";
  if (axis.kind == AxisKind::shape) option.value_name = "SHAPES";
  if (axis.kind == AxisKind::bytes) option.value_name = "SIZES";
  if (!axis.choices.empty()) option.help += " {" + join(axis.choices, ", ") + "}";
  if (!axis.only_if.empty()) option.help += " (where " + axis.only_if + ")";
  return option;
}

std::vector<Option> shared_options(const Interface& interface) {
  const auto describe = [](const Preset& preset) { return preset.name + ": " + preset.help; };
  return {{"preset", "NAME", join(each_of(interface.presets, describe), "; ")},
          {"format", "FORMAT", "what goes to standard output {table, csv, json}", "table"},
          {"out", "DIR", "also write the JSON to a new .jsonl file there"},
          {"limits", "FILE", "run this contract's cases, and judge them"},
          {"clause", "ID", "only this clause of the contract; may be repeated"},
          {"dry-run", "", "list the cases, and the clauses they answer, without measuring"},
          {"samples", "N", "timed samples per case", std::to_string(interface.default_samples)},
          {"timeout", "SECONDS", "give up after this long with no progress", "300"},
          {"seed", "N", "for the data and for random choices", "1"},
          {"note", "TEXT", "kept in the run record"},
          {"verbose", "", "print every subject's figures"},
          {"version", "", "print the version, commit and libraries"}};
}

CLI::Option* declare(CLI::App& app, const Option& option, const std::string& group, Given& given) {
  const std::string fallback = option.fallback.empty() ? "" : " [" + option.fallback + "]";
  const std::string help = trim(wrap(option.help + fallback, 0, help_width));
  const auto keep = [&given, name = option.name](const CLI::results_t& values) {
    given[name] = values;
    return true;
  };
  const auto set = [keep] { keep({""}); };
  if (option.value_name.empty())
    return app.add_flag_callback(flag_of(option.name), set, help)->group(group);
  return app.add_option(flag_of(option.name), keep, help)
      ->type_name(option.value_name)
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)
      ->group(group);
}

// Calls `use` with each value of a flag, and puts the flag's name before what it throws.
template <class Function>
void for_values(const Given& given, const std::string& name, bool repeatable, Function use) {
  const auto found = given.find(name);
  if (found == given.end()) return;
  within(flag_of(name), [&] {
    if (!repeatable && found->second.size() > 1) throw SharedError("it is given more than once");
    for (const std::string& value : found->second) use(value);
  });
}

void apply_preset(const Interface& interface, Given& given) {
  for_values(given, "preset", false, [&](const std::string& name) {
    Choices<const Preset*> presets;
    for (const Preset& preset : interface.presets) presets.emplace_back(preset.name, &preset);
    for (const auto& [flag, value] : choose(presets, name)->flags) given.insert({flag, {value}});
  });
}

void read_shared_flags(const Given& given, Settings& settings) {
  const auto once = [&](const char* name, auto use) { for_values(given, name, false, use); };
  // An unset shell variable must not turn a judged run into one with no contract.
  const auto path = [](const std::string& text) {
    if (text.empty()) throw SharedError("the value is empty");
    return text;
  };
  once("format", [&](const std::string& text) { settings.format = choose(formats, text); });
  once("samples", [&](const std::string& text) {
    const std::uint64_t samples = parse_count(text);
    if (samples < 1 || samples > most_samples) {
      throw SharedError(
          fmt::format("{} is outside the limits, 1 to {}", in_quotes(text), most_samples));
    }
    settings.samples = static_cast<int>(samples);
    settings.samples_given = true;
  });
  once("timeout", [&](const std::string& text) {
    settings.timeout_seconds = parse_real(text);
    if (settings.timeout_seconds <= 0) throw SharedError(in_quotes(text) + " is not above 0");
  });
  once("out", [&](const std::string& text) { settings.out_dir = path(text); });
  once("limits", [&](const std::string& text) { settings.limits_path = path(text); });
  for_values(given, "clause", true, [&](const std::string& id) {
    if (settings.limits_path.empty()) throw SharedError("it needs --limits");
    add_once(settings.clause_ids, lower(printable(id)));
  });
  once("seed", [&](const std::string& text) { settings.seed = parse_count(text); });
  once("note", [&](const std::string& text) { settings.note = text; });
  settings.dry_run = given.contains("dry-run");
  settings.verbose = given.contains("verbose");
  settings.version = given.contains("version");
}

void read_own_flags(const Interface& interface, const Given& given, Settings& settings) {
  for (const Axis& axis : interface.schema.axes) {
    for_values(given, axis.name, true, [&](const std::string& text) {
      for (const Value& value : parse_axis_values(axis, text.empty() ? axis.implied : text))
        add_once(settings.selection[axis.name], value);
    });
  }
  for (const Option& option : interface.options) {
    if (!option.fallback.empty()) settings.options[option.name] = option.fallback;
    for_values(given, option.name, false,
               [&](const std::string& text) { settings.options[option.name] = text; });
  }
}

}  // namespace

Settings parse_command_line(const Interface& interface, const std::vector<std::string>& command) {
  Settings settings;
  settings.command = command;
  settings.samples = interface.default_samples;

  Given given;
  CLI::App app(wrap(interface.summary, 0, prose_width), interface.schema.name);
  app.get_formatter()->column_width(help_indent);
  app.allow_extras();
  app.footer(
      "Numbers may be a list (8,1KiB), a doubling range (1:4MiB) or a stepped range\n"
      "(1MB:4MB:1MB). kB, MB are decimal; KiB, Ki, K binary. Defaults are in [ ].\n"
      "Exit status: 0 PASS or VERIFIED, 1 INCOMPLETE, 2 WRONG, 5 FAIL.");
  for (const Option& option : interface.options) declare(app, option, "Options", given);
  for (const Option& option : shared_options(interface)) declare(app, option, "Options", given);
  for (const Axis& axis : interface.schema.axes) {
    CLI::Option* flag = declare(app, axis_option(axis), "Axes", given);
    if (!axis.implied.empty()) flag->type_size(0, 1);
  }

  try {
    app.parse(std::vector<std::string>(command.rbegin(), command.rend() - 1));
    for (const std::string& extra : app.remaining()) {
      if (interface.pass_through_prefix.empty() ||
          !extra.starts_with(interface.pass_through_prefix)) {
        throw SharedError(in_quotes(extra) + " is not a flag that --help lists");
      }
      settings.passed_through.push_back(extra);
    }
    apply_preset(interface, given);
    read_shared_flags(given, settings);
    read_own_flags(interface, given, settings);
  } catch (const CLI::CallForHelp&) {
    settings.help = app.help();
  } catch (const std::runtime_error& error) {
    settings.error = error.what();
  }
  return settings;
}

}  // namespace shakedown
