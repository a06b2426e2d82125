// Hashes and random streams that give the same numbers on every machine and in every backend.
#pragma once

#include <cstdint>

namespace weir {

// SplitMix64's finaliser.
constexpr uint64_t mix(uint64_t x) {
  x = (x ^ (x >> 30U)) * 0xbf58476d1ce4e5b9ULL;
  x = (x ^ (x >> 27U)) * 0x94d049bb133111ebULL;
  return x ^ (x >> 31U);
}

inline constexpr uint64_t kGoldenGamma = 0x9e3779b97f4a7c15ULL;

constexpr uint64_t hash_of(uint64_t a, uint64_t b) { return mix(mix(a + kGoldenGamma) ^ b); }

enum class Draw : uint64_t {
  marking,
  loss,
  source_port,
  jitter,
  arrivals,
  placement,
  telemetry,
  routing,
  cnp_timer,
  tail_drop,
  fluid_marking
};

// Each component has a stream for each purpose, so a draw in one place moves no other.
class RandomStream {
 public:
  RandomStream(uint64_t seed, Draw purpose, uint64_t component)
      : state_(hash_of(hash_of(seed, static_cast<uint64_t>(purpose)), component)) {}

  uint64_t next() { return mix(state_ += kGoldenGamma); }
  double uniform() { return static_cast<double>(next() >> 11U) * 0x1p-53; }
  bool chance(double probability) { return uniform() < probability; }
  uint64_t below(uint64_t bound) { return next() % bound; }

 private:
  uint64_t state_;
};

}  // namespace weir
