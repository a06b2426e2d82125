#include "weir/formats/convert/ledger.h"

#include <gmock/gmock.h>

#include <array>

#include "weir/core/error.h"
#include "weir/formats/convert/rows.h"

namespace weir::formats {
namespace {

using ::testing::ElementsAre;
using ::testing::StartsWith;
using ::testing::ThrowsMessage;

std::vector<std::string> note_texts(const Draft& draft) {
  std::vector<std::string> texts;
  texts.reserve(draft.notes.size());
  for (const Note& note : draft.notes) texts.push_back(note.text);
  return texts;
}

TEST(Ledger, RefusesAWordThatWasOnlyLookedAtWithItsLine) {
  const std::array files{SourceFile{"f.txt", "rate 5 # a remark\n\nrate 6 7\n"}};
  Draft draft;
  Ledger ledger(files, draft);
  Rows rows(files[0], ledger);
  while (const std::optional<Row> row = rows.next()) {
    EXPECT_TRUE(row->accept(0, "rate"));
    row->at(1, "the rate");
    EXPECT_NE(row->word(2), "8");
  }
  EXPECT_THAT([&] { ledger.close(); }, ThrowsMessage<InputError>(StartsWith("f.txt:3: '7' has")));
}

TEST(Ledger, RefusesAFileThatNothingRead) {
  const std::array files{SourceFile{"f.txt", "\n1 2\n"}};
  Draft draft;
  EXPECT_THAT([&] { Ledger(files, draft).close(); },
              ThrowsMessage<InputError>(StartsWith("f.txt:2: '1 2' has")));
}

TEST(Ledger, NamesARemarkAfterTheLastColumn) {
  const std::array files{SourceFile{"f.txt", "5 the uplink\n6 // to rack 2\n"}};
  Draft draft;
  Ledger ledger(files, draft);
  Rows rows(files[0], ledger);
  while (const std::optional<Row> row = rows.next()) row->at(0, "the rate");
  ledger.close();
  EXPECT_THAT(note_texts(draft), ElementsAre(StartsWith("f.txt:1-2 (2 lines): remarks")));
}

TEST(Ledger, NamesIgnoredLinesOfOneKindTogether) {
  const std::array files{SourceFile{"f.txt", "a\nb\n\nc\n"}};
  Draft draft;
  Ledger ledger(files, draft);
  Rows rows(files[0], ledger);
  while (const std::optional<Row> row = rows.next()) row->ignore("letters");
  ledger.close();
  EXPECT_THAT(note_texts(draft), ElementsAre("f.txt:1-4 (3 lines): letters"));
}

TEST(Ledger, NamesOrRefusesATreesValuesThatNoFieldRead) {
  const std::array files{SourceFile{"f.yml", "a: 1\nb: {c: [2, 3], d: 4}\ne: {f: 5}\nh: {i: 7}"}};
  Draft draft;
  Ledger ledger(files, draft);
  const Field root(ledger.parse(files[0]), "");
  root.required("a", "").count(0, 1);
  root.required("b", "").required("d", "").count(0, 4);
  root.required("e", "").mark_read();
  ledger.close();
  EXPECT_THAT(note_texts(draft), ElementsAre(StartsWith("f.yml:2: 'c', 'h', which")));

  ledger.keep(parse_yaml("\ng: 6", start_of(files[0])), "QUEUE", Ledger::Unread::refused);
  EXPECT_THAT([&] { ledger.close(); },
              ThrowsMessage<InputError>(StartsWith("f.yml:2: 'g' is not understood in QUEUE")));
}

}  // namespace
}  // namespace weir::formats
