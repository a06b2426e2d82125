// An import accounts for everything in its files: each word and value is used, or named in a note,
// or refused with its line. Readers record here what they took, and close() deals with the rest.
#pragma once

#include <list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "weir/formats/convert/conversion.h"
#include "weir/formats/text/text.h"

namespace weir::formats {

class Ledger {
 public:
  // What becomes of a tree's values that no Field has read.
  enum class Unread : uint8_t { named, refused };

  // The files must outlive it.
  Ledger(std::span<const SourceFile> files, Draft& notes);

  // One more, which one of the files names.
  const SourceFile& open(const std::filesystem::path& path);

  // `text` points into a file. It was used, or is punctuation, or was parsed into a kept tree.
  void take(std::string_view text);
  // Leaves `text` out. All that is left out as one `what` shares a note, which gives the lines.
  void ignore(std::string_view text, const Location& where, const std::string& what);

  // The values below the root of a tree are accounted for one by one. `label` is what a note calls
  // the tree, and trees with one label share their notes.
  Node& keep(Node tree, std::string label, Unread unread = Unread::named);
  // The same for a whole file of YAML or JSON.
  Node& parse(const SourceFile& file);

  // Refuses any figure that is neither taken nor ignored, and names such words. Names or refuses
  // unread values.
  void close();

 private:
  struct Account {
    const SourceFile* file;
    std::vector<bool> is_taken;  // by byte
  };
  struct Tree {
    Node root;
    std::string label;
    Unread unread;
  };
  struct Omission {
    std::string what;
    Location first;
    Location last;
    size_t lines = 1;
  };

  void enter(const SourceFile& file);
  void settle_untaken_text(const Account& account);
  void name_unread_values();

  Draft& notes_;
  std::list<SourceFile> opened_;
  std::vector<Account> accounts_;
  std::list<Tree> trees_;
  std::vector<Omission> omissions_;
};

}  // namespace weir::formats
