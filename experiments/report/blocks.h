// A report is sections of blocks, which the page's scripts draw.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>

#include "weir/experiments/explain/incidents.h"
#include "weir/experiments/verdict.h"

namespace weir::experiments::report {

using Json = nlohmann::json;
using Blocks = std::vector<Json>;
using Rows = std::vector<std::vector<std::string>>;

struct Scale {
  std::string label;
  std::string column;  // its name in the CSV
  bool is_log = false;
  std::vector<std::string> categories{};  // if it has any, a value is a place among them
};

// The styles are those of charts.js.
class Series {
 public:
  Series(std::string name, std::string_view style, size_t colour);
  // `margin` is that of y; `note` is shown on hovering.
  void add(double x, double y, double margin = 0, const std::string& note = "");
  const Json& json() const { return json_; }
  // Each value holds until the next.
  Series& in_steps() { return with("inSteps"); }
  // Such as a threshold, which need not fit the axis.
  Series& as_guide() { return with("isGuide"); }
  // Each point's note is written beside it, where there is room.
  Series& with_named_points() { return with("namesPoints"); }

 private:
  Series& with(const char* flag) {
    json_[flag] = true;
    return *this;
  }

  Json json_;
};

// With five significant digits, to keep the page small.
double trimmed(double value);

// Null if it has no points. Sections and choices leave out what is null, and are null if that is
// all.
Json chart(const std::string& title, const Scale& x, const Scale& y,
           const std::vector<Series>& series);
// The chart, with a box to tick for each series if it has more than a few. The first are ticked.
Json with_choice_of_series(Json chart);
// The first row has the headings. The columns of `text` are aligned to the left.
Json table(const std::string& title, const Rows& rows, const std::vector<size_t>& text);
// The same rows, each as a heading over a list, for cells that are sentences.
Json records(const std::string& title, const Rows& rows);
Json paragraph(const std::string& text);
// "These are the first 100 of 240 decisions. " and then `rest`; or null, if all are shown.
Json cut_note(std::string_view which, size_t shown, size_t all, std::string_view things,
              std::string_view rest);
Json folded(const std::string& summary, Blocks blocks);
Json listing(const std::string& text);

// In percent.
struct Interval {
  std::string label;
  double value;
  std::optional<std::pair<double, double>> ends;  // nothing if they are too far apart to draw
  int merit;                                      // 1 is good, and -1 bad
  double allowed = 0;                             // a band either side of zero
};
Json intervals(const std::string& title, const std::string& axis,
               const std::vector<Interval>& rows);

struct Bar {
  std::string label;
  std::vector<double> lengths;  // of each part
};
// A part that no bar has is left out. Each keeps its colour, which goes by its place.
Json stacked_bars(const std::string& title, const std::string& axis,
                  const std::vector<std::string>& parts, const std::vector<Bar>& bars);

// The ports that `root` paused, and under each those that it paused in turn.
Json pause_tree(const std::string& root, const std::vector<IncidentStory::Pause>& pauses);

// One at a time, from a list.
class Choice {
 public:
  explicit Choice(std::string what) : what_(std::move(what)) {}
  void add(const std::string& label, Blocks blocks);
  Json json() const;

 private:
  std::string what_;
  Blocks options_;
};

Json section(const std::string& title, const std::string& note, Blocks blocks);
std::string page(const std::string& title, const Verdict& verdict, const std::string& summary,
                 Blocks sections);

}  // namespace weir::experiments::report
