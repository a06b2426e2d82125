#include "weir/core/units.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "weir/core/error.h"
#include "weir/core/histogram.h"

namespace weir {
namespace {

TEST(Units, ReadsTheUsualSpellings) {
  EXPECT_EQ(parse_quantity<Bytes>("400KB").count(), 400'000);
  EXPECT_EQ(parse_quantity<Bytes>("4 MiB").count(), 4'194'304);
  EXPECT_EQ(parse_quantity<Bytes>("1.6MB").count(), 1'600'000);
  EXPECT_EQ(parse_quantity<Time>("0.1\u00b5s").count(), 100'000);
  EXPECT_EQ(parse_quantity<Time>("1e3ns").count(), 1'000'000);
  EXPECT_EQ(parse_quantity<Time>("0").count(), 0);
  EXPECT_EQ(parse_quantity<Rate>("100Gb/s"), 100_Gbps);
  EXPECT_EQ(parse_quantity<Rate>("1.6Tbps"), 1600_Gbps);
}

TEST(Units, RefusesWhatCouldBeMisread) {
  for (const char* text : {"100", "100Kb", "100kb", "1,5MB", "-1KB", "KB", "", "1e30GB", "nanKB"}) {
    EXPECT_THROW(parse_quantity<Bytes>(text), InputError) << text;
  }
  EXPECT_THROW(parse_quantity<Rate>("100GBps"), InputError);
}

RC_GTEST_PROP(Units, TextReadsBackAsTheSameValue, ()) {
  const int64_t count = *rc::gen::inRange<int64_t>(0, 1'000'000) << *rc::gen::inRange(0, 30);
  RC_ASSERT(parse_quantity<Bytes>(to_string(Bytes(count))).count() == count);
  RC_ASSERT(parse_quantity<Time>(to_string(Time(count))).count() == count);
  RC_ASSERT(parse_quantity<Rate>(to_string(Rate(count))).count() == count);
}

TEST(Units, SerialisationIsExactToThePicosecond) {
  EXPECT_EQ(time_to_send(4178_B, 100_Gbps).count(), 334'240);
  EXPECT_EQ(time_to_send(1_B, 3_Gbps).count(), 2667);
  EXPECT_EQ(time_to_send(1000_GB, 1_Gbps), 8000_s);
}

RC_GTEST_PROP(DelayHistogram, PercentileIsWithinOneBucketOfTheSortedValue, ()) {
  auto delays = *rc::gen::nonEmpty(
      rc::gen::container<std::vector<int64_t>>(rc::gen::inRange<int64_t>(0, 5'000'000)));
  DelayHistogram histogram;
  for (const int64_t ns : delays) histogram.add(1_ns * ns);
  std::ranges::sort(delays);
  const auto exact = static_cast<double>(delays[(delays.size() * 99 + 99) / 100 - 1]);
  RC_ASSERT(std::abs(histogram.percentile(0.99).over(1_ns) - exact) <= exact / 32 + 1);
}

}  // namespace
}  // namespace weir
