#include "weir/json/json.h"

#include <istream>

namespace weir {
namespace {

// Copying and printing a value recurse, so the parser is stopped at a depth. Its own callback could
// do that too, but takes time by the square of a list's length.
class DepthLimitedBuilder : public nlohmann::detail::json_sax_dom_parser<Json> {
 public:
  explicit DepthLimitedBuilder(Json& message) : json_sax_dom_parser(message, false) {}

  bool start_object(size_t size) { return descend() && json_sax_dom_parser::start_object(size); }
  bool start_array(size_t size) { return descend() && json_sax_dom_parser::start_array(size); }
  bool end_object() { return ascend() && json_sax_dom_parser::end_object(); }
  bool end_array() { return ascend() && json_sax_dom_parser::end_array(); }

 private:
  static constexpr int kDeepest = 32;

  bool descend() { return ++depth_ <= kDeepest; }
  bool ascend() { return --depth_ >= 0; }

  int depth_ = 0;
};

template <class Input>
Json parse_within_depth(Input& input, bool to_the_end) {
  Json message;
  DepthLimitedBuilder builder(message);
  if (!Json::sax_parse(input, &builder, Json::input_format_t::json, to_the_end))
    return Json::value_t::discarded;
  return message;
}

}  // namespace

Json parse_message(std::string_view text) { return parse_within_depth(text, true); }

Json parse_next_message(std::istream& input) { return parse_within_depth(input, false); }

}  // namespace weir
