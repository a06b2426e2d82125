#include "weir/os/checksum.h"

#include <fmt/format.h>

#include <array>
#include <boost/crc.hpp>
#include <fstream>

namespace weir::os {
namespace {

using Crc64 = boost::crc_optimal<64, 0x42F0E1EBA9EA3693, ~0ULL, ~0ULL, true, true>;  // that of xz
constexpr size_t kChecksumDigits = 16;

std::string digits_of(const Crc64& crc) { return fmt::format("{:016x}", crc.checksum()); }

}  // namespace

std::string checksum_of(std::string_view bytes) {
  Crc64 crc;
  crc.process_bytes(bytes.data(), bytes.size());
  return digits_of(crc);
}

std::string checksum_of_file(const std::filesystem::path& file) {
  std::ifstream in(file, std::ios::binary);
  Crc64 crc;
  for (std::array<char, 65536> chunk; in;) {
    in.read(chunk.data(), chunk.size());
    crc.process_bytes(chunk.data(), static_cast<size_t>(in.gcount()));
  }
  return in.eof() && !in.bad() ? digits_of(crc) : "";
}

std::string with_checksum(std::string text) {
  text.insert(text.rfind(kChecksumLabel) + kChecksumLabel.size(), checksum_of(text));
  return text;
}

bool has_valid_checksum(std::string text) {
  const size_t label = text.rfind(kChecksumLabel);
  if (label == std::string::npos) return false;
  const size_t start = label + kChecksumLabel.size();
  const std::string checksum = text.substr(start, kChecksumDigits);
  return checksum == checksum_of(text.erase(start, kChecksumDigits));
}

}  // namespace weir::os
