#include "weir/experiments/report/page.h"

#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>

// Embedded by the build.
extern "C" const char weir_d3[];
extern "C" const char weir_page_html[];
extern "C" const char weir_drawing_js[];
extern "C" const char weir_saving_js[];
extern "C" const char weir_charts_js[];
extern "C" const char weir_rows_js[];
extern "C" const char weir_diagrams_js[];
extern "C" const char weir_page_js[];

namespace weir::experiments {

os::FileKind report_kind() {
  const auto recognise = [](std::string_view text) {
    if (text.substr(0, 1024).find("<title>Weir report</title>") == std::string_view::npos)
      return os::Origin::foreign;
    return text.ends_with("</html>\n") ? os::Origin::unproven : os::Origin::changed;
  };
  return {.name = "report",
          .description = "one of Weir's reports",
          .comment_start = "<!-- ",
          .comment_end = " -->",
          .recognise = recognise};
}

std::string page_of(std::string data) {
  // The scripts show users' text only as text. This keeps it from ending the element it sits in.
  boost::replace_all(data, "<", "\\u003c");
  std::string page = weir_page_html;
  boost::replace_first(page, "/*SCRIPTS*/",
                       fmt::format("{}{}{}{}{}{}", weir_drawing_js, weir_saving_js, weir_charts_js,
                                   weir_rows_js, weir_diagrams_js, weir_page_js));
  boost::replace_first(page, "/*D3*/", std::string_view(weir_d3));
  boost::replace_first(page, "/*DATA*/", data);
  return page;
}

}  // namespace weir::experiments
