#include "weir/cli/common/command.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/program_options.hpp>
#include <iostream>

#include "weir/formats/text/text.h"

namespace weir::cli {
namespace {

// A longer option gets a line to itself. Beside it, Boost would break descriptions inside a word.
constexpr unsigned kWidestOptionColumn = 34;

// What the option was probably meant to be, or else where to look.
std::string remedy_for_unknown(const std::string& given, const po::options_description& options,
                               const Command& command) {
  if (given == "--fast" && command.program == "weir")
    return "only `weir sim`, `compare`, `sweep` and `tune` can skip packets, so use one of those";
  Arguments names;
  for (const auto& option : options.options()) names.push_back(option->long_name());
  const std::vector<std::string_view> choices(names.begin(), names.end());
  const std::string bare = given.substr(std::min(given.find_first_not_of('-'), given.size()));
  if (const auto nearest = formats::nearest_word(bare, choices))
    return fmt::format("did you mean '--{}'?", *nearest);
  return fmt::format("`{} {} --help` lists the options", command.program, command.name);
}

}  // namespace

size_t choose(std::string_view what, std::string_view word,
              std::span<const std::string_view> words) {
  const auto found = std::ranges::find(words, word);
  if (found == words.end()) {
    throw InputError(fmt::format("unknown {} {}; {}", what, formats::in_quotes(word),
                                 formats::suggest(word, words)));
  }
  return static_cast<size_t>(found - words.begin());
}

Arguments Parsed::list(const std::string& option) const {
  return has(option) ? options[option].as<Arguments>() : Arguments();
}

std::optional<std::string> Parsed::text(const std::string& option) const {
  return has(option) ? std::optional(options[option].as<std::string>()) : std::nullopt;
}

size_t Parsed::choice(const std::string& option, std::span<const std::string_view> words) const {
  const std::string word = text(option).value_or("");
  const auto found = std::ranges::find(words, word);
  if (found == words.end()) {
    throw InputError(fmt::format("--{} cannot be {}; {}", option, formats::in_quotes(word),
                                 formats::suggest(word, words)));
  }
  return static_cast<size_t>(found - words.begin());
}

int Parsed::number(const std::string& option, int least, int most) const {
  const int value = options[option].as<int>();
  if (value < least || value > most)
    throw InputError(fmt::format("--{} is out of range; use {} to {}", option, least, most));
  return value;
}

template <class Q>
std::optional<Q> Parsed::quantity(const std::string& option, Q least, Q most) const try {
  if (!has(option)) return std::nullopt;
  const Q value = parse_quantity<Q>(*text(option));
  if (value >= least && value <= most) return value;
  throw InputError(
      fmt::format("this is out of range; use {} to {}", to_string(least), to_string(most)));
} catch (const InputError& error) {
  throw InputError(fmt::format("--{}: {}", option, error.what()));
}

template std::optional<Time> Parsed::quantity(const std::string&, Time, Time) const;
template std::optional<Rate> Parsed::quantity(const std::string&, Rate, Rate) const;

std::optional<Parsed> parse(const Command& command, const Arguments& arguments,
                            po::options_description options, int most_files,
                            const char* first_file) {
  options.add_options()("help,h", "show this help");
  po::options_description all;
  all.add(options).add_options()("file", po::value<Arguments>());
  po::positional_options_description positions;
  positions.add("file", -1);
  const std::string usage = fmt::format("{} {} {}", command.program, command.name, command.usage);
  const auto misuse = [&](const std::string& problem) {
    return InputError(fmt::format("{}; the usage is: {}", problem, usage));
  };

  Parsed parsed;
  try {
    // No abbreviations: a flag added later would break a script that used one.
    const int style = po::command_line_style::unix_style ^ po::command_line_style::allow_guessing;
    po::store(
        po::command_line_parser(arguments).options(all).positional(positions).style(style).run(),
        parsed.options);
    if (parsed.has("help")) {
      std::cout << "Usage: " << usage << "\n\n" << command.summary << ".\n\n";
      options.print(std::cout, std::min(options.get_option_column_width(), kWidestOptionColumn));
      return std::nullopt;
    }
    parsed.files = parsed.list("file");
    if (parsed.files.empty() && most_files != 0 && first_file != nullptr)
      throw misuse(fmt::format("no {} was given", first_file));
    if (most_files >= 0 && std::ssize(parsed.files) > most_files)
      throw misuse(formats::in_quotes(parsed.files[static_cast<size_t>(most_files)]) +
                   " is one argument too many");
    po::notify(parsed.options);
  } catch (const po::unknown_option& error) {
    const std::string token = error.get_option_name();
    const std::string given = token.substr(0, token.find('='));
    throw InputError(fmt::format("unknown option {}; {}", formats::in_quotes(given),
                                 remedy_for_unknown(given, options, command)));
  } catch (const po::required_option& error) {
    throw misuse(fmt::format("no {} was given", error.get_option_name()));
  } catch (const po::multiple_occurrences& error) {
    throw InputError(fmt::format("{} is given twice; keep one", error.get_option_name()));
  } catch (const po::invalid_option_value& error) {
    // Every other value is text until its command reads it.
    throw InputError(fmt::format("{} takes a whole number; `{} {} --help` describes it",
                                 error.get_option_name(), command.program, command.name));
  } catch (const po::error& error) {
    throw misuse(error.what());
  }
  return parsed;
}

}  // namespace weir::cli
