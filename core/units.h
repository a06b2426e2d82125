// Time, size and rate as distinct integer types.
#pragma once

#include <compare>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>

namespace weir {

template <class Unit>
class Quantity {
 public:
  constexpr Quantity() = default;
  constexpr explicit Quantity(int64_t count) : count_(count) {}
  constexpr int64_t count() const { return count_; }

  constexpr auto operator<=>(const Quantity&) const = default;
  constexpr Quantity operator+(Quantity other) const { return Quantity(count_ + other.count_); }
  constexpr Quantity operator-(Quantity other) const { return Quantity(count_ - other.count_); }
  constexpr Quantity operator*(int64_t factor) const { return Quantity(count_ * factor); }
  constexpr Quantity operator/(int64_t divisor) const { return Quantity(count_ / divisor); }
  constexpr Quantity& operator+=(Quantity other) { return *this = *this + other; }
  constexpr Quantity& operator-=(Quantity other) { return *this = *this - other; }
  constexpr Quantity scaled(double factor) const {
    return Quantity(static_cast<int64_t>(static_cast<double>(count_) * factor));
  }
  constexpr double over(Quantity whole) const {
    return whole.count_ == 0 ? 0 : static_cast<double>(count_) / static_cast<double>(whole.count_);
  }

 private:
  int64_t count_ = 0;
};

using Time = Quantity<struct Picoseconds>;
using Bytes = Quantity<struct Octets>;
using Rate = Quantity<struct BitsPerSecond>;

inline constexpr Time kNever{std::numeric_limits<int64_t>::max()};

inline namespace literals {
using Literal = unsigned long long;
constexpr Time operator""_ns(Literal n) { return Time(static_cast<int64_t>(n) * 1'000); }
constexpr Time operator""_us(Literal n) { return Time(static_cast<int64_t>(n) * 1'000'000); }
constexpr Time operator""_ms(Literal n) { return 1000_us * static_cast<int64_t>(n); }
constexpr Time operator""_s(Literal n) { return 1000_ms * static_cast<int64_t>(n); }
constexpr Bytes operator""_B(Literal n) { return Bytes(static_cast<int64_t>(n)); }
constexpr Bytes operator""_KB(Literal n) { return 1000_B * static_cast<int64_t>(n); }
constexpr Bytes operator""_MB(Literal n) { return 1000_KB * static_cast<int64_t>(n); }
constexpr Bytes operator""_GB(Literal n) { return 1000_MB * static_cast<int64_t>(n); }
constexpr Bytes operator""_KiB(Literal n) { return 1024_B * static_cast<int64_t>(n); }
constexpr Bytes operator""_MiB(Literal n) { return 1024_KiB * static_cast<int64_t>(n); }
constexpr Rate operator""_Mbps(Literal n) { return Rate(static_cast<int64_t>(n) * 1'000'000); }
constexpr Rate operator""_Gbps(Literal n) { return 1000_Mbps * static_cast<int64_t>(n); }
}  // namespace literals

constexpr double to_us(Time time) { return time.over(1_us); }
constexpr uint64_t to_ns(Time time) { return static_cast<uint64_t>(time.count()) / 1000; }

inline constexpr int64_t kBitPicosecondsPerByteSecond = 8'000'000'000'000;

// Rounded up, so that nothing ever beats its rate.
constexpr Time time_to_send(Bytes size, Rate rate) {
  // Frames take the 64-bit path, which is several times faster.
  if (size <= 512_KiB) {
    return Time((size.count() * kBitPicosecondsPerByteSecond + rate.count() - 1) / rate.count());
  }
  const __int128 scaled = static_cast<__int128>(size.count()) * kBitPicosecondsPerByteSecond;
  return Time(static_cast<int64_t>((scaled + rate.count() - 1) / rate.count()));
}

constexpr Bytes bytes_sent_in(Time time, Rate rate) {
  const __int128 scaled = static_cast<__int128>(time.count()) * rate.count();
  return Bytes(static_cast<int64_t>(scaled / kBitPicosecondsPerByteSecond));
}

// Reads "1.5us", "400 KB" or "100Gb/s". Throws InputError. Only zero may go without a unit.
template <class Q>
Q parse_quantity(std::string_view text);

// The shortest text that reads back as the same value.
template <class Unit>
std::string to_string(Quantity<Unit> value);

// Three significant digits, for people.
template <class Unit>
std::string approximately(Quantity<Unit> value);

}  // namespace weir
