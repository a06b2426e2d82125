#include "weir/core/ip_address.h"

#include <arpa/inet.h>

#include <algorithm>

#include "weir/core/big_endian.h"
#include "weir/core/parse_number.h"

namespace weir {
namespace {

constexpr size_t kV4At = 12;

}  // namespace

IpAddress IpAddress::v4(uint32_t in_host_order) {
  IpAddress address;
  store_big_endian(address.bytes, kV4At - 2, 2, 0xffff);
  store_big_endian(address.bytes, kV4At, 4, in_host_order);
  return address;
}

std::optional<IpAddress> IpAddress::parse(std::string_view text) {
  const std::string terminated(text);
  IpAddress address = v4(0);
  if (::inet_pton(AF_INET, terminated.c_str(), &address.bytes[kV4At]) == 1 ||
      ::inet_pton(AF_INET6, terminated.c_str(), address.bytes.data()) == 1) {
    return address;
  }
  return std::nullopt;
}

bool IpAddress::is_v4() const {
  return std::equal(bytes.begin(), bytes.begin() + kV4At, v4(0).bytes.begin());
}

std::string to_string(const IpAddress& address) {
  std::array<char, INET6_ADDRSTRLEN> text{};
  return address.is_v4() ? ::inet_ntop(AF_INET, &address.bytes[kV4At], text.data(), text.size())
                         : ::inet_ntop(AF_INET6, address.bytes.data(), text.data(), text.size());
}

std::optional<Subnet> Subnet::parse(std::string_view text) {
  const size_t slash = text.find('/');
  const std::optional<IpAddress> address = IpAddress::parse(text.substr(0, slash));
  if (!address) return std::nullopt;
  if (slash == std::string_view::npos) return Subnet{*address};
  const int most = text.find(':') == std::string_view::npos ? 32 : 128;
  const int length = parse_number<int>(text.substr(slash + 1)).value_or(-1);
  if (length < 0 || length > most) return std::nullopt;
  return Subnet{*address, 128 - most + length};
}

IpAddress Subnet::mask() const {
  IpAddress mask;
  int left = prefix_bits;
  for (uint8_t& byte : mask.bytes) {
    byte = static_cast<uint8_t>(0xff00U >> std::clamp(left, 0, 8));
    left -= 8;
  }
  return mask;
}

bool Subnet::contains(const IpAddress& other) const {
  const IpAddress kept = mask();
  for (size_t i = 0; i < kept.bytes.size(); ++i) {
    if (((address.bytes[i] ^ other.bytes[i]) & kept.bytes[i]) != 0) return false;
  }
  return true;
}

bool Subnet::has_host_bits() const {
  return !std::ranges::equal(address.bytes, mask().bytes,
                             [](uint8_t byte, uint8_t kept) { return (byte & ~kept) == 0; });
}

}  // namespace weir
