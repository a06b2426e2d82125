// A verbs program for a lab's hosts: `exchange PORT` serves one client, and `exchange PORT HOST` is
// one. The client WRITEs, READs and SENDs, and both check every byte that they get.
#include <netdb.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <random>

#include "support/verbs_queue_pair.h"

namespace {

using weir::test::VerbsQueuePair;

constexpr uint32_t kSize = 300'001;

int meet_peer(const char* port, const char* host) {
  const addrinfo wanted{.ai_flags = AI_PASSIVE, .ai_family = AF_INET, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  const int socket = ::socket(AF_INET, SOCK_STREAM, 0);
  if (::getaddrinfo(host, port, &wanted, &found) != 0) return -1;
  if (host != nullptr)
    return ::connect(socket, found->ai_addr, found->ai_addrlen) == 0 ? socket : -1;
  if (::bind(socket, found->ai_addr, found->ai_addrlen) != 0 || ::listen(socket, 1) != 0) return -1;
  return ::accept(socket, nullptr, nullptr);
}

template <class Value>
Value swap_with_peer(int socket, Value value) {
  if (::write(socket, &value, sizeof(value)) != sizeof(value) ||
      ::recv(socket, &value, sizeof(value), MSG_WAITALL) != sizeof(value))
    throw std::runtime_error("the peer has gone");
  return value;
}

void exchange(const char* port, const char* host) {
  const bool is_client = host != nullptr;
  VerbsQueuePair pair(size_t{3} * kSize);
  std::vector<uint8_t> whole(pair.buffer.size());
  std::ranges::generate(whole, std::mt19937(std::stoul(port)));
  // The server starts with the middle third, and the client with the rest.
  for (size_t i = 0; i < whole.size(); ++i)
    pair.buffer[i] = (i / kSize != 1) == is_client ? whole[i] : 0;

  const int socket = meet_peer(port, host);
  pair.connect(swap_with_peer(socket, pair.card()), 0xffff00, 8);
  if (!is_client) pair.post_receive(size_t{2} * kSize, kSize);
  swap_with_peer(socket, 'r');
  if (is_client) {
    pair.post(IBV_WR_RDMA_WRITE, 0, kSize);
    pair.post(IBV_WR_RDMA_READ, kSize, kSize);
    pair.post(IBV_WR_SEND, size_t{2} * kSize, kSize);
  }
  for (int due = is_client ? 3 : 1; due > 0;) due -= pair.take_completion() ? 1 : 0;
  swap_with_peer(socket, 'd');
  if (pair.buffer != whole) throw std::runtime_error("some bytes are wrong");
  std::printf("%zu bytes are right\n", whole.size());
}

}  // namespace

int main(int argc, char** argv) try {
  exchange(argv[1], argc > 2 ? argv[2] : nullptr);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
