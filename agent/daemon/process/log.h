#pragma once

#include <fmt/format.h>

#include <cstdio>

namespace weir::agent {

// To standard error, which the journal stamps with the time. A failure to write is no error.
template <class... Values>
void log_line(fmt::format_string<Values...> format, Values&&... values) {
  std::fputs((fmt::format(format, std::forward<Values>(values)...) + '\n').c_str(), stderr);
}

}  // namespace weir::agent
