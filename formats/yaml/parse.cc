#include <fmt/format.h>
#include <libfyaml.h>

#include <algorithm>
#include <map>
#include <unordered_map>
#include <utility>

#include "weir/formats/text/encoding.h"
#include "weir/formats/text/text.h"
#include "weir/formats/yaml/node.h"

namespace weir::formats {
namespace {

constexpr int kMostSeparators = 5'000'000;
constexpr size_t kMostAliasedNodes = 500'000;
constexpr size_t kBytesInAValue = 100;
constexpr int kDeepest = 32;

constexpr std::string_view kTooDeep = "this nests more than 32 levels deep; flatten it";
constexpr std::string_view kQuoteBounds =
    "YAML takes '>' for the start of a block; put a bound in quotes, as in \">= 5\"";

// A long text counts as several values, so that copies of one cannot fill the memory.
size_t count_nodes(const Node& node) {
  size_t count = 1 + (node.key.size() + node.text.size()) / kBytesInAValue;
  for (const Node& child : node.children) count += count_nodes(child);
  return count;
}

int height_of(const Node& node) {
  int height = 0;
  for (const Node& child : node.children) height = std::max(height, 1 + height_of(child));
  return height;
}

std::string text_of(fy_token* token) {
  size_t length = 0;
  const char* text = token != nullptr ? fy_token_get_text(token, &length) : nullptr;
  return text != nullptr ? std::string(text, length) : std::string();
}

// By punctuation alone, since a tree takes time and memory to build, and libfyaml reads a whole
// line of brackets ahead. Some of them may be in quotes, so the tree's depth is checked again.
void check_limits(std::string_view text, Location where) {
  constexpr int kMostOpenBrackets = 1000;
  constexpr int kMostBlanksInARow = 1000;  // libfyaml takes time by their square
  const Location start = where;
  int blanks = 0;
  int separators = 0;
  int open = 0;
  for (const char c : text) {
    if (c == '\n' && !where.on_command_line()) ++where.line;
    if ((c == ',' || c == '\n') && ++separators > kMostSeparators)
      start.fail("the file has over 5 million lines and commas; split the run");
    if ((c == '[' || c == '{') && ++open > kMostOpenBrackets) where.fail(kTooDeep);
    if ((c == ']' || c == '}') && open > 0) --open;
    blanks = c == ' ' || c == '\t' ? blanks + 1 : 0;
    if (blanks > kMostBlanksInARow)
      where.fail("this line has over 1,000 spaces in a row; remove them");
  }
}

// Builds the tree from libfyaml's events. Its own tree builder gives up on a duplicate key without
// saying where the first was.
class TreeBuilder {
 public:
  TreeBuilder(std::string_view text, const Location& origin)
      : text_(text), origin_(origin), here_(origin) {
    fy_diag_cfg diagnostics{};
    fy_diag_cfg_default(&diagnostics);
    diagnostics.fp = nullptr;
    diagnostics_.reset(fy_diag_create(&diagnostics));
    fy_diag_set_collect_errors(diagnostics_.get(), true);
    fy_parse_cfg settings{};
    settings.flags = static_cast<fy_parse_cfg_flags>(FYPCF_QUIET | FYPCF_JSON_NONE |
                                                     FYPCF_SLOPPY_FLOW_INDENTATION);
    settings.diag = diagnostics_.get();
    parser_.reset(fy_parser_create(&settings));
    if (!parser_ || fy_parser_set_string(parser_.get(), text.data(), text.size()) != 0) {
      throw std::bad_alloc();
    }
  }

  Node document() {
    Node root{.where = origin_};
    for (advance(); type_ != FYET_STREAM_END; advance()) {
      if (type_ != FYET_DOCUMENT_START) continue;
      advance();
      Node next = value(0);
      if (next.is(Node::Kind::null)) continue;
      if (!root.is(Node::Kind::null)) {
        next.where.fail("a second document starts here; keep one to a file, without '---' between");
      }
      root = std::move(next);
    }
    return root;
  }

 private:
  void advance() {
    fy_event* event = fy_parser_parse(parser_.get());
    if (event == nullptr) fail_on_syntax();
    type_ = event->type;
    if (const fy_mark* mark = fy_event_start_mark(event)) move_to(mark->line);
    fy_token* anchor = nullptr;
    if (type_ == FYET_SCALAR) {
      anchor = event->scalar.anchor;
      scalar_ = text_of(event->scalar.value);
      plain_ = event->scalar.value == nullptr ||
               fy_token_scalar_style(event->scalar.value) == FYSS_PLAIN;
    } else if (type_ == FYET_ALIAS) {
      scalar_ = text_of(event->alias.anchor);
    } else if (type_ == FYET_SEQUENCE_START) {
      anchor = event->sequence_start.anchor;
    } else if (type_ == FYET_MAPPING_START) {
      anchor = event->mapping_start.anchor;
    }
    anchor_ = text_of(anchor);
    const bool tagged = fy_event_get_tag_token(event) != nullptr;
    const bool in_block = type_ == FYET_SCALAR && !plain_ &&
                          fy_token_scalar_style(event->scalar.value) >= FYSS_LITERAL;
    fy_parser_event_free(parser_.get(), event);
    if (type_ == FYET_SCALAR) require_decoded(scalar_, here_);
    // `!= 0` and `>5` are YAML, but not what was meant.
    if (tagged) here_.fail("YAML takes '!' for a tag, and Weir has none; put the value in quotes");
    if (in_block && scalar_.empty()) here_.fail(kQuoteBounds);
  }

  void move_to(int lines_from_start) {
    if (!origin_.on_command_line()) here_.line = origin_.line + std::max(0, lines_from_start);
  }

  [[noreturn]] void fail_on_syntax() {
    void* position = nullptr;
    const fy_diag_error* error = fy_diag_errors_iterate(diagnostics_.get(), &position);
    if (error != nullptr) move_to(error->line - 1);
    if (error != nullptr && std::string_view(error->msg).starts_with("block scalar"))
      here_.fail(kQuoteBounds);
    const bool tabbed = text_.find("\n\t") != std::string_view::npos;
    here_.fail(
        fmt::format("this is not valid YAML ({}); {}", error != nullptr ? error->msg : "unreadable",
                    tabbed ? "indent with spaces, not tabs"
                           : "check the indentation, brackets and quotes here and just above"));
  }

  Node value(int depth) {
    if (depth > kDeepest) here_.fail(kTooDeep);
    const std::string anchor = anchor_;
    Node node{.where = here_};
    if (type_ == FYET_ALIAS) {
      node = copy_of_anchor();
      if (depth + height_of(node) > kDeepest) here_.fail(kTooDeep);
    } else if (type_ == FYET_SEQUENCE_START) {
      node.kind = Node::Kind::list;
      for (advance(); type_ != FYET_SEQUENCE_END; advance()) {
        node.children.push_back(value(depth + 1));
      }
    } else if (type_ == FYET_MAPPING_START) {
      read_mapping(node, depth);
    } else if (!plain_ || !(scalar_.empty() || scalar_ == "~" || scalar_ == "null")) {
      node.kind = Node::Kind::scalar;
      node.text = scalar_;
    }
    if (!anchor.empty()) {
      charge_for_copy(node);
      anchors_[anchor] = node;
    }
    return node;
  }

  void charge_for_copy(const Node& node) {
    copied_nodes_ += count_nodes(node);
    if (copied_nodes_ > kMostAliasedNodes) {
      here_.fail("anchors and aliases expand to over 500,000 values; write the values out");
    }
  }

  Node copy_of_anchor() {
    const auto found = anchors_.find(scalar_);
    if (found == anchors_.end()) {
      here_.fail(
          fmt::format("no anchor is named {}; define it earlier with '&'", in_quotes(scalar_)));
    }
    charge_for_copy(found->second);
    return found->second;
  }

  void read_mapping(Node& mapping, int depth) {
    mapping.kind = Node::Kind::mapping;
    std::unordered_map<std::string, Location> seen;
    std::list<Node> merged;
    for (advance(); type_ != FYET_MAPPING_END; advance()) {
      if (type_ != FYET_SCALAR) here_.fail("a key must be a plain word; write it as 'key: value'");
      const std::string key = scalar_;
      const Location where = here_;
      if (const auto [first, added] = seen.emplace(key, where); !added) {
        where.fail(fmt::format("duplicate key {}, first given at {}; remove one of the two",
                               in_quotes(key), first->second.text()));
      }
      advance();
      Node child = value(depth + 1);
      child.key = key;
      child.where = where;
      if (key == "<<" && child.is(Node::Kind::mapping)) {
        merged = std::move(child.children);
      } else if (key == "<<" && child.is(Node::Kind::list)) {
        for (Node& source : child.children) {
          if (!source.is(Node::Kind::mapping)) where.fail("'<<' merges mappings; name only those");
          merged.splice(merged.end(), source.children);
        }
      } else {
        mapping.children.push_back(std::move(child));
      }
    }
    merged.remove_if([&](const Node& child) { return !seen.emplace(child.key, here_).second; });
    mapping.children.splice(mapping.children.end(), merged);
  }

  std::string_view text_;
  Location origin_;
  std::unique_ptr<fy_diag, void (*)(fy_diag*)> diagnostics_{nullptr, fy_diag_destroy};
  std::unique_ptr<fy_parser, void (*)(fy_parser*)> parser_{nullptr, fy_parser_destroy};
  std::map<std::string, Node> anchors_;

  size_t copied_nodes_ = 0;

  // The present event.
  fy_event_type type_ = FYET_NONE;
  Location here_;
  std::string scalar_;
  std::string anchor_;
  bool plain_ = true;
};

}  // namespace

Node parse_yaml(std::string_view text, const Location& origin) {
  if (text.empty()) return {.where = origin};
  check_limits(text, origin);
  return TreeBuilder(text, origin).document();
}

}  // namespace weir::formats
