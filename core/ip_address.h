#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace weir {

// IPv4 or IPv6, in network byte order. IPv4 is held as ::ffff:a.b.c.d.
struct IpAddress {
  static IpAddress v4(uint32_t in_host_order);
  static std::optional<IpAddress> parse(std::string_view text);

  bool is_v4() const;
  auto operator<=>(const IpAddress&) const = default;

  std::array<uint8_t, 16> bytes{};
};

std::string to_string(const IpAddress& address);

struct Subnet {
  // "10.0.0.0/8" or "fd00::/8"; an address alone is a subnet of one.
  static std::optional<Subnet> parse(std::string_view text);

  IpAddress mask() const;
  bool contains(const IpAddress& other) const;
  // Whether `address` has bits set beyond the prefix.
  bool has_host_bits() const;
  bool operator==(const Subnet&) const = default;

  IpAddress address;
  int prefix_bits = 128;  // of all 128, so 96 more than an IPv4 subnet is written with
};

}  // namespace weir
