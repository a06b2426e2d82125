#include <gtest/gtest.h>

#include <algorithm>
#include <vector>

#include "weir/core/workload/series.h"

namespace weir::test {
namespace {

std::vector<Slicing> assorted_slicings() {
  std::vector<Slicing> all;
  for (const int64_t size : {0, 1, 7, 99, 100, 101, 599, 600, 1000, 1203, 4567}) {
    const Portion data{30_B, Bytes(size)};
    for (const Slicing::Ring& ring :
         {Slicing::Ring(), Slicing::Ring{2, 0, 1, 1}, Slicing::Ring{3, 2, 2, 2},
          Slicing::Ring{5, 4, 0, 2}, Slicing::Ring{5, 4, 4, 1}})
      all.push_back({data, 100_B, ring});
  }
  return all;
}

TEST(Slicing, ItsStretchesCoverEachSliceOnceWithSlicesOfOneSize) {
  for (const Slicing& slicing : assorted_slicings()) {
    for (uint32_t member = 0; member < std::max(1U, slicing.ring.members); ++member) {
      std::vector<int> covered(slicing.count());
      for (const auto& [first, stride, count] : slicing.stretches(member)) {
        for (uint32_t i = 0; i < count; ++i) {
          ++covered.at(first + i * stride);
          EXPECT_EQ(slicing.portion(first + i * stride, member).size,
                    slicing.portion(first, member).size);
        }
      }
      EXPECT_EQ(covered, std::vector<int>(covered.size(), 1));
    }
  }
}

TEST(Slicing, EachStepOfARingMovesAllOfTheData) {
  for (const Slicing& slicing : assorted_slicings()) {
    Bytes moved;
    for (uint32_t member = 0; member < std::max(1U, slicing.ring.members); ++member) {
      for (uint32_t number = 0; number < slicing.count(); ++number)
        moved += slicing.portion(number, member).size;
    }
    EXPECT_EQ(moved, slicing.data.size * std::max(1U, slicing.ring.steps()));
  }
}

TEST(Slicing, ASeriesTableHasTheSizeOfEveryMessage) {
  for (const Slicing& slicing : assorted_slicings()) {
    const Series series({.slicing = slicing, .wire_ratio = 2, .parts = 3, .part = 1});
    for (uint32_t member = 0; member < std::max(1U, slicing.ring.members); ++member) {
      for (uint32_t number = 0; number < slicing.count(); ++number) {
        EXPECT_EQ(series.message(number, member).size,
                  std::max(1_B, series.portion(number, member).size * 2));
      }
    }
  }
}

}  // namespace
}  // namespace weir::test
