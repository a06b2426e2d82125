#include "weir/formats/sonic/json_tree.h"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>
#include <utility>
#include <vector>

#include "weir/formats/text/encoding.h"

namespace weir::formats::sonic {
namespace {

constexpr Bytes kLargestConfig = 16_MB;
constexpr size_t kDeepestJson = 32;
constexpr size_t kMostKeptValues = 1'000'000;

class JsonTreeReader final : public Json::json_sax_t {
 public:
  JsonTreeReader(const SourceFile& file, JsonFilter opens)
      : text_(file.text), stream_(file.text), here_(start_of(file)), opens_(opens) {}

  JsonTree read() {
    JsonTree root{"", here_};
    next_ = &root;
    Json::sax_parse(stream_, this);
    return root;
  }

  bool null() override { return value(nullptr); }
  bool boolean(bool on) override { return value(on); }
  bool number_integer(number_integer_t number) override { return value(number); }
  bool number_unsigned(number_unsigned_t number) override { return value(number); }
  bool number_float(number_float_t number, const string_t& /*text*/) override {
    return value(number);
  }
  bool string(string_t& text) override { return value(text); }
  bool binary(binary_t& /*bytes*/) override { return value(nullptr); }
  bool start_object(size_t /*size*/) override {
    if (next_ != nullptr && next_->value.is_array())
      here().fail("SONiC has no list of objects; give the object by itself");
    return descend();
  }
  bool start_array(size_t /*size*/) override {
    if (next_ != nullptr && !next_->value.is_array()) next_->value = Json::array();
    return descend();
  }
  bool end_object() override { return ascend(); }
  bool end_array() override { return ascend(); }

  bool key(string_t& name) override {
    JsonTree* parent = open_.back();
    next_ = nullptr;
    if (parent == nullptr) return true;
    count_value();
    JsonTree& member = parent->members.emplace_back(JsonTree{name, here()});
    path_.resize(open_.size() - 1);
    path_.emplace_back(member.key);
    if (opens_(path_)) next_ = &member;
    return true;
  }

  bool parse_error(size_t position, const std::string& /*token*/,
                   const Json::exception& error) override {
    const std::string_view message = error.what();
    const size_t cause = message.find(" - ");
    const std::string_view why =
        cause == std::string_view::npos ? "a number is too large" : message.substr(cause + 3);
    move_to(position - 1);
    here_.fail(fmt::format(
        "this is not valid JSON ({}); check the commas, brackets and quotes here and just above",
        why.substr(0, why.find(';'))));
  }

 private:
  bool descend() {
    open_.push_back(next_);
    if (open_.size() > kDeepestJson) here().fail("this nests more than 32 levels deep; flatten it");
    return true;
  }

  bool ascend() {
    open_.pop_back();
    return true;
  }

  bool value(Json scalar) {
    if (next_ == nullptr) return true;
    if (next_->value.is_array()) {
      count_value();
      next_->value.push_back(std::move(scalar));
    } else {
      next_->value = std::move(scalar);
    }
    return true;
  }

  void count_value() {
    if (++kept_values_ > kMostKeptValues)
      here().fail("there are over 1,000,000 settings; give one switch's QoS tables at a time");
  }

  void move_to(size_t position) {
    position = std::clamp(position, counted_, text_.size());
    here_.line +=
        static_cast<int>(std::ranges::count(text_.substr(counted_, position - counted_), '\n'));
    counted_ = position;
    here_.offset = position & 0xff'ffffU;  // which holds the largest file
  }

  const Location& here() {
    move_to(static_cast<size_t>(stream_.rdbuf()->pubseekoff(0, std::ios::cur, std::ios::in)));
    return here_;
  }

  std::string_view text_;
  std::istringstream stream_;
  Location here_;
  size_t counted_ = 0;
  JsonFilter opens_;

  // These are null within a member that is not opened.
  std::vector<JsonTree*> open_;
  JsonTree* next_ = nullptr;  // gets the coming value
  std::vector<std::string_view> path_;
  size_t kept_values_ = 0;
};

}  // namespace

JsonTree read_json_tree(const SourceFile& file, JsonFilter opens) {
  if (std::ssize(file.text) > kLargestConfig.count())
    start_of(file).fail("the limit for a configuration is 16MB; give only its QoS tables");
  require_decoded(file.text, start_of(file));
  return JsonTreeReader(file, opens).read();
}

}  // namespace weir::formats::sonic
