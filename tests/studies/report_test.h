#pragma once

#include <map>
#include <optional>
#include <stdexcept>

#include "studies/browser.h"
#include "studies/study_test.h"

namespace weir::test {

using ::testing::IsEmpty;
using ::testing::IsSupersetOf;
using Texts = std::vector<std::string>;

// Shows every choice, presses every button, and gives what they would save, by file name.
inline constexpr const char* kSaveEverything = R"js((async () => {
  const blobs = new Map(), saved = {};
  URL.createObjectURL = (blob) => { const url = `blob:${blobs.size}`; blobs.set(url, blob); return url; };
  HTMLAnchorElement.prototype.click = function () { saved[this.download] = blobs.get(this.href); };
  const visit = (place) => {
    place.querySelectorAll("button").forEach((button) => button.click());
    for (const list of place.querySelectorAll("select")) {
      for (let i = 1; i < list.length && list.isConnected; ++i) {
        list.selectedIndex = i;
        list.dispatchEvent(new Event("change"));
        visit(list.parentNode.nextSibling);
      }
    }
  };
  visit(document);
  for (const name in saved) {
    saved[name] = await saved[name].text();
    if (/NaN|undefined|Infinity/.test(saved[name])) console.error(name + " has a bad number");
    if (name.endsWith(".svg") && new DOMParser().parseFromString(saved[name], "image/svg+xml").querySelector("parsererror"))
      console.error(name + " is not XML");
  }
  return saved;
})())js";

// What a reader could not read: text that is tiny, off the screen, or a tick's label on another's.
inline constexpr const char* kFindUnreadable = R"js((() => {
  const found = [], width = document.documentElement.clientWidth;
  const folds = [...document.querySelectorAll("details")];
  folds.forEach((each) => { each.open = true; });
  if (document.documentElement.scrollWidth > width) found.push("the page scrolls sideways");
  for (const text of document.querySelectorAll("svg text")) {
    const box = text.getBoundingClientRect(), frame = text.ownerSVGElement.getBoundingClientRect();
    if (text.textContent && text.getScreenCTM().a ** 2 + text.getScreenCTM().b ** 2 < 0.9) found.push("small: " + text.textContent);
    if (box.width > 0 && (box.left < frame.left - 2 || box.right > frame.right + 2)) found.push("cut: " + text.textContent);
  }
  for (const axis of document.querySelectorAll("svg .x")) {
    const boxes = [...axis.querySelectorAll("text")].map((text) => text.getBoundingClientRect());
    if (boxes.some((box, i) => i > 0 && box.left < boxes[i - 1].right)) found.push("ticks meet: " + axis.textContent);
  }
  for (const table of document.querySelectorAll(".scroll")) {
    if (width < 600 && table.scrollWidth > table.clientWidth + 1) found.push("wide: " + table.ariaLabel);
  }
  for (const cell of document.querySelectorAll("td")) {
    if (cell.textContent.length > 60 && cell.clientWidth < 120) found.push("squeezed: " + cell.textContent);
  }
  folds.forEach((each) => { each.open = false; });
  return found;
})())js";

class Report : public StudyTest {
 protected:
  void SetUp() override {
    if (std::getenv("WEIR_REQUIRE_LAB") == nullptr && !os::find_program("chromium"))
      GTEST_SKIP() << "this needs Chromium";
  }
  void TearDown() override { EXPECT_THAT(browser ? browser->complaints() : Texts(), IsEmpty()); }

  // They write out/report.html, which has to be readable on a phone and on a desk.
  void open(const std::string& commands) {
    succeed("TOP=" + source_path("").string() + "; S=$TOP/experiments/scenarios; " + commands);
    if (!std::filesystem::exists(path("out/report.html")))
      throw std::runtime_error("no page was written");
    if (!browser) browser.emplace();
    for (const int width : {390, 1100}) {
      show_at(width);
      EXPECT_THAT(browser->evaluate(kFindUnreadable).get<Texts>(), IsEmpty()) << width;
    }
  }
  void show_at(int width) {
    browser->resize(width);
    browser->open(path("out/report.html"));
  }
  Texts texts(const std::string& selector) {
    return browser->evaluate("[...document.querySelectorAll('" + selector +
                             "')].map((e) => e.textContent)");
  }
  std::map<std::string, std::string> save_everything() {
    return browser->evaluate(kSaveEverything);
  }

  std::optional<Browser> browser;
};

}  // namespace weir::test
