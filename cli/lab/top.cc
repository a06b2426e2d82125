#include <fmt/format.h>
#include <poll.h>

#include "weir/cli/lab/commands.h"
#include "weir/cli/lab/running_lab.h"
#include "weir/cli/lab/top_view.h"
#include "weir/os/screen.h"

namespace weir::cli {

ExitStatus top_command(const Command& self, const Arguments& arguments) {
  po::options_description options = running_lab_options();
  auto add = options.add_options();
  add("every", po::value<int>()->default_value(1000)->value_name("MS"),
      "real milliseconds between readings");
  add("once", "print one view in full and end, as it does where there is no terminal");
  const std::optional<Parsed> parsed = parse(self, arguments, options, 1, nullptr);
  if (!parsed) return ExitStatus::done;
  const std::chrono::milliseconds period(parsed->number("every", 50, 60'000));
  const lab::LabEntry lab = choose_lab(named_lab(*parsed, true));

  Json last = lab::call_lab(lab, lab::kTrafficCall);
  const auto next_view = [&](size_t rows) {
    const Json earlier = std::exchange(last, lab::call_lab(lab, lab::kTrafficCall));
    return top_view(earlier, last, rows);
  };
  if (parsed->has("once") || !os::Screen::is_available()) {
    ::poll(nullptr, 0, static_cast<int>(period.count()));
    fmt::print("{}", next_view(SIZE_MAX));
    return ExitStatus::done;
  }
  try {
    const os::Screen screen;
    for (auto wait = period / 4; os::Screen::await_key(wait) != 'q'; wait = period) {
      os::Screen::draw(next_view(os::Screen::size().rows));
    }
  } catch (const RunError& error) {
    // A run in the foreground ends by itself, and reports for itself.
    if (std::filesystem::exists(lab.folder)) throw;
    fmt::print("{}\n", error.what());
  }
  return ExitStatus::done;
}

}  // namespace weir::cli
