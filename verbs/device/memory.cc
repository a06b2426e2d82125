#include "weir/verbs/device/memory.h"

#include <algorithm>

namespace weir::verbs {

Segments segments_of(const std::array<Segment, kMostSegments>& given, uint32_t count,
                     uint32_t most) {
  require(count <= std::min(most, kMostSegments));
  Segments segments(given.begin(), given.begin() + count);
  std::erase_if(segments, [](const Segment& segment) { return segment.length == 0; });
  return segments;
}

uint64_t size_of(const Segments& segments) {
  uint64_t size = 0;
  for (const Segment& segment : segments) size += segment.length;
  return size;
}

Region::Region(std::shared_ptr<Domain> domain, const RegisterMemory& request, uint32_t key)
    : domain_(std::move(domain)), key_(key) {
  // With no atomics and no windows, the last two allow nothing. Programs ask for them by habit.
  constexpr uint32_t kKnown = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE |
                              IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_ATOMIC |
                              IBV_ACCESS_MW_BIND;
  constexpr uint32_t kUnsupported =
      IBV_ACCESS_ON_DEMAND | IBV_ACCESS_ZERO_BASED | IBV_ACCESS_HUGETLB;
  constexpr uint32_t kChangesIt = IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_ATOMIC;
  const uint32_t access = request.access & ~uint32_t{IBV_ACCESS_OPTIONAL_RANGE};
  require((access & kUnsupported) == 0, EOPNOTSUPP);
  require((access & ~kKnown) == 0);
  require((access & kChangesIt) == 0 || (access & IBV_ACCESS_LOCAL_WRITE) != 0);
  require(request.length > 0 && request.length <= INT64_MAX &&
          request.address <= INT64_MAX - request.length &&
          request.iova <= UINT64_MAX - request.length);
  domain_->regions_.emplace(key, request);
}

std::optional<uint64_t> Domain::address_of(const Segment& segment, Access access) const {
  const auto found = regions_.find(segment.key);
  if (found == regions_.end()) return std::nullopt;
  const RegisterMemory& region = found->second;
  if ((region.access & access) != access || segment.address < region.iova ||
      segment.length > region.length ||
      segment.address - region.iova > region.length - segment.length)
    return std::nullopt;
  return region.address + (segment.address - region.iova);
}

bool Domain::allows(std::span<const Segment> segments, Access access) const {
  return std::ranges::all_of(segments, [&](const Segment& segment) {
    return segment.length == 0 || address_of(segment, access);
  });
}

template <class Copy>
bool Domain::for_each_piece(std::span<const Segment> segments, Access access, uint64_t offset,
                            size_t size, Copy copy) const {
  size_t done = 0;
  for (const Segment& segment : segments) {
    if (done == size) break;
    if (offset >= segment.length) {
      offset -= segment.length;
      continue;
    }
    const std::optional<uint64_t> address = address_of(segment, access);
    const size_t length = std::min<uint64_t>(segment.length - offset, size - done);
    if (!address ||
        std::cmp_not_equal(copy(static_cast<off_t>(*address + offset), done, length), length))
      return false;
    done += length;
    offset = 0;
  }
  return done == size;
}

bool Domain::read(std::span<const Segment> segments, Access access, uint64_t offset,
                  std::span<uint8_t> bytes) const {
  return for_each_piece(
      segments, access, offset, bytes.size(), [&](off_t address, size_t from, size_t length) {
        return ::pread(context.program.memory.get(), &bytes[from], length, address);
      });
}

bool Domain::write(std::span<const Segment> segments, Access access, uint64_t offset,
                   std::span<const uint8_t> bytes) const {
  return for_each_piece(
      segments, access, offset, bytes.size(), [&](off_t address, size_t from, size_t length) {
        return ::pwrite(context.program.memory.get(), &bytes[from], length, address);
      });
}

}  // namespace weir::verbs
