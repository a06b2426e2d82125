#include "weir/core/results/figure_name.h"

namespace weir {
namespace {

constexpr std::string_view kListMark = "[]";

// The path with "[]" in place of its item, whose name may have dots of its own. Empty if the path
// is no figure's.
std::string name_in_table(std::string_view path) {
  if (find_figure(path) != nullptr) return std::string(path);
  const size_t item = path.find('.');
  for (size_t end = item; end != std::string_view::npos;) {
    end = path.find('.', end + 1);
    std::string name = std::string(path).replace(item, end - item, kListMark);
    if (find_figure(name) != nullptr) return name;
  }
  return "";
}

bool is_or_is_under(std::string_view path, std::string_view parent) {
  return path.starts_with(parent) && (path.size() == parent.size() || path[parent.size()] == '.');
}

}  // namespace

std::string FigureName::of(std::string_view item) const {
  std::string path(name_);
  if (const size_t mark = path.find(kListMark); mark != std::string::npos)
    path.replace(mark, kListMark.size(), '.' + std::string(item));
  return path;
}

bool FigureName::covers(std::string_view path) const {
  return is_or_is_under(name_in_table(path), name_);
}

bool FigureName::covers(std::string_view path, std::string_view item) const {
  return is_or_is_under(path, of(item));
}

bool has_unit(std::string_view path, FigureUnit unit) {
  const FigureRow* row = find_figure(name_in_table(path));
  return row != nullptr && row->unit == unit;
}

}  // namespace weir
