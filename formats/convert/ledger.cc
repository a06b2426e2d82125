#include "weir/formats/convert/ledger.h"

#include <algorithm>
#include <functional>
#include <map>
#include <set>

namespace weir::formats {
namespace {

constexpr size_t kMostNamedKeys = 60;

// What was never opened is named whole, and a list's items go by the list's key.
void for_each_unread(const Node& node, std::string_view key,
                     const std::function<void(std::string_view key, const Node&)>& visit) {
  for (const Node& child : node.children) {
    const std::string_view own = child.key.empty() ? key : child.key;
    if (child.is_read) {
      for_each_unread(child, own, visit);
    } else if (child.is(Node::Kind::scalar) || !child.children.empty()) {
      visit(own, child);
    }
  }
}

}  // namespace

Ledger::Ledger(std::span<const SourceFile> files, Draft& notes) : notes_(notes) {
  for (const SourceFile& file : files) enter(file);
}

void Ledger::enter(const SourceFile& file) {
  accounts_.push_back({&file, std::vector<bool>(file.text.size())});
}

const SourceFile& Ledger::open(const std::filesystem::path& path) {
  enter(opened_.emplace_back(SourceFile::read(path)));
  return opened_.back();
}

void Ledger::take(std::string_view text) {
  constexpr std::less_equal<> kNotAfter;
  for (Account& account : accounts_) {
    const std::string_view whole = account.file->text;
    if (kNotAfter(whole.data(), text.data()) &&
        kNotAfter(text.data() + text.size(), whole.data() + whole.size()))
      std::fill_n(account.is_taken.begin() + (text.data() - whole.data()), text.size(), true);
  }
}

void Ledger::ignore(std::string_view text, const Location& where, const std::string& what) {
  take(text);
  const auto known = std::ranges::find_if(omissions_, [&](const Omission& omission) {
    return omission.what == what && *omission.first.source == *where.source;
  });
  if (known == omissions_.end()) {
    omissions_.push_back({what, where, where});
  } else if (known->last.line != where.line) {
    known->last = where;
    ++known->lines;
  }
}

Node& Ledger::keep(Node tree, std::string label, Unread unread) {
  trees_.push_back({std::move(tree), std::move(label), unread});
  return trees_.back().root;
}

Node& Ledger::parse(const SourceFile& file) {
  take(file.text);
  return keep(parse_yaml(file.text, start_of(file)), "");
}

void Ledger::name_unread_values() {
  struct Keys {
    Location first;
    std::vector<std::string> in_order{};
    std::set<std::string_view> seen{};
  };
  std::map<std::pair<std::string, std::string>, Keys> unread;  // by file and label
  for (const Tree& tree : trees_) {
    for_each_unread(tree.root, tree.root.key, [&](std::string_view key, const Node& value) {
      if (tree.unread == Unread::refused) {
        value.where.fail(
            fmt::format("{} is not understood{}{}, and may matter; remove it if it does not",
                        in_quotes(key), tree.label.empty() ? "" : " in ", tree.label));
      }
      Keys& keys =
          unread.try_emplace({*value.where.source, tree.label}, Keys{value.where}).first->second;
      if (keys.seen.insert(key).second) keys.in_order.push_back(in_quotes(key));
    });
  }
  for (const auto& [place, keys] : unread) {
    notes_.ignored(fmt::format("{}: {}{}{}, which Weir has no use for", keys.first.text(),
                               some_of(keys.in_order, kMostNamedKeys),
                               place.second.empty() ? "" : " in ", place.second));
  }
}

// Words with no figure among them can only be a remark.
void Ledger::settle_untaken_text(const Account& account) {
  const std::string_view text = account.file->text;
  Location where = start_of(*account.file);
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\n') ++where.line;
    if (account.is_taken[i] || text[i] == ' ' || text[i] == '\t' || text[i] == '\n') continue;
    const std::string_view rest = text.substr(i, text.find('\n', i) - i);
    if (rest.starts_with("//") || rest.find_first_of("0123456789") == std::string_view::npos) {
      ignore(rest, where, "remarks at the end of a line");
      continue;
    }
    where.fail(fmt::format(
        "{} has no meaning here, and would be lost; remove it, or check that the file is of this "
        "format",
        in_quotes(rest)));
  }
}

void Ledger::close() {
  for (const Account& account : accounts_) settle_untaken_text(account);
  for (const auto& [what, first, last, lines] : omissions_) {
    const std::string span = lines == 1 ? "" : fmt::format("-{}", last.line);
    const std::string count = lines == 1 ? "" : fmt::format(" ({} lines)", lines);
    notes_.ignored(fmt::format("{}{}{}: {}", first.text(), span, count, what));
  }
  name_unread_values();
}

}  // namespace weir::formats
