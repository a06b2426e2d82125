#include "weir/agent/switch/sflow.h"

#include <fmt/format.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <algorithm>
#include <cstring>

#include "weir/core/big_endian.h"
#include "weir/core/error.h"

namespace weir::agent {
namespace {

constexpr uint32_t kSflowVersion = 5;
constexpr uint32_t kIpv4Agent = 1;
constexpr uint32_t kFlowSample = 1;
constexpr uint32_t kExpandedFlowSample = 3;
constexpr uint32_t kRawHeader = 1;
constexpr uint32_t kEthernetHeader = 1;
constexpr int kMostDatagramsAtOnce = 4096;

// XDR. Past its end it gives zeros and empty parts.
class Xdr {
 public:
  explicit Xdr(std::span<const uint8_t> bytes) : rest_(bytes) {}

  bool is_empty() const { return rest_.empty(); }
  uint32_t word() {
    const std::span<const uint8_t> bytes = take(4);
    return static_cast<uint32_t>(load_big_endian(bytes, 0, bytes.size()));
  }
  void skip(size_t words) { take(4 * words); }
  // A length, and so many bytes with their padding.
  std::span<const uint8_t> opaque() {
    const size_t length = word();
    const std::span<const uint8_t> padded = take((length + 3) / 4 * 4);
    return padded.first(std::min(length, padded.size()));
  }

 private:
  std::span<const uint8_t> take(size_t count) {
    if (count > rest_.size()) return rest_ = {};
    return std::exchange(rest_, rest_.subspan(count)).first(count);
  }

  std::span<const uint8_t> rest_;
};

std::optional<PacketSample> decode_flow_sample(Xdr sample, bool is_expanded) {
  PacketSample packet;
  sample.skip(is_expanded ? 3 : 2);  // its number and source
  packet.sampling_rate = sample.word();
  sample.skip(is_expanded ? 3 : 2);  // the pool, the drops, and the input's format
  packet.input = sample.word();
  sample.skip(is_expanded ? 3 : 2);  // the output, and the count of records
  while (!sample.is_empty()) {
    const uint32_t format = sample.word();
    Xdr record(sample.opaque());
    if (format != kRawHeader || record.word() != kEthernetHeader) continue;
    packet.frame_length = record.word();
    record.skip(1);
    const std::span<const uint8_t> header = record.opaque();
    packet.header.assign(header.begin(), header.end());
    return packet;
  }
  return std::nullopt;
}

sockaddr_in on_loopback(uint16_t port) {
  return {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
}

}  // namespace

std::vector<PacketSample> decode_sflow(std::span<const uint8_t> datagram) {
  Xdr in(datagram);
  if (in.word() != kSflowVersion) return {};
  // The agent's address, its part, the datagram's number, the uptime and the count of samples.
  in.skip((in.word() == kIpv4Agent ? 1 : 4) + 4);
  std::vector<PacketSample> samples;
  while (!in.is_empty()) {
    const uint32_t format = in.word();
    const Xdr body(in.opaque());
    if (format != kFlowSample && format != kExpandedFlowSample) continue;
    if (auto sample = decode_flow_sample(body, format == kExpandedFlowSample))
      samples.push_back(std::move(*sample));
  }
  return samples;
}

std::vector<uint8_t> encode_sflow(const PacketSample& sample) {
  const auto length = static_cast<uint32_t>(sample.header.size());
  const uint32_t padded = (length + 3) / 4 * 4;
  const std::initializer_list<uint32_t> of_datagram{
      kSflowVersion, kIpv4Agent, INADDR_LOOPBACK, 0, 0, 0, 1};
  const std::initializer_list<uint32_t> of_sample{
      kFlowSample, 56 + padded, 0, sample.input, sample.sampling_rate, 0, 0, sample.input, 0, 1};
  const std::initializer_list<uint32_t> of_record{kRawHeader,          16 + padded, kEthernetHeader,
                                                  sample.frame_length, 0,           length};
  std::vector<uint8_t> bytes;
  for (const std::initializer_list<uint32_t>& part : {of_datagram, of_sample, of_record}) {
    for (const uint32_t word : part) {
      bytes.resize(bytes.size() + 4);
      store_big_endian(bytes, bytes.size() - 4, 4, word);
    }
  }
  bytes.insert(bytes.end(), sample.header.begin(), sample.header.end());
  bytes.resize(bytes.size() + padded - length);
  return bytes;
}

std::optional<SampledRoce> roce_in(std::span<const uint8_t> header) {
  const auto field = [&](size_t offset, size_t width) {
    return offset + width <= header.size() ? load_big_endian(header, offset, width) : 0;
  };
  size_t ip = 14;
  while (field(ip - 2, 2) == 0x8100 || field(ip - 2, 2) == 0x88a8) ip += 4;
  const size_t udp = ip + 4 * (field(ip, 1) & 0xfU);
  if (field(ip - 2, 2) != 0x0800 || field(ip + 9, 1) != IPPROTO_UDP ||
      field(udp + 2, 2) != kRocePort)
    return std::nullopt;
  return SampledRoce{
      {static_cast<uint32_t>(field(ip + 12, 4)), static_cast<uint32_t>(field(ip + 16, 4)),
       static_cast<uint16_t>(field(udp, 2))},
      static_cast<uint8_t>(field(ip + 1, 1) >> 2U)};
}

SflowSocket::SflowSocket(uint16_t port)
    : socket_(os::check(::socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0),
                        "open a socket for sFlow")) {
  const sockaddr_in address = on_loopback(port);
  if (::bind(socket_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    throw InputError(fmt::format("cannot take sFlow on 127.0.0.1:{} ({}); choose another port",
                                 port, std::generic_category().message(errno)));
  }
}

std::vector<PacketSample> SflowSocket::receive() {
  std::vector<PacketSample> samples;
  std::vector<uint8_t> datagram(UINT16_MAX);
  for (int count = 0; count < kMostDatagramsAtOnce; ++count) {
    const ssize_t length = ::recv(socket_.get(), datagram.data(), datagram.size(), 0);
    if (length < 0) break;
    std::ranges::move(decode_sflow(std::span(datagram).first(static_cast<size_t>(length))),
                      std::back_inserter(samples));
  }
  return samples;
}

void SflowSocket::send(uint16_t port, const PacketSample& sample) {
  const std::vector<uint8_t> datagram = encode_sflow(sample);
  const sockaddr_in address = on_loopback(port);
  // As with any sFlow, one that is lost is lost.
  ::sendto(socket_.get(), datagram.data(), datagram.size(), 0,
           reinterpret_cast<const sockaddr*>(&address), sizeof address);
}

}  // namespace weir::agent
