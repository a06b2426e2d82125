// Protection domains and memory regions. Nothing else touches a program's memory.
#pragma once

#include <map>
#include <span>

#include "weir/verbs/device/context.h"

namespace weir::verbs {

using Segments = std::vector<Segment>;

// Throws Refusal if there are more than `most`.
Segments segments_of(const std::array<Segment, kMostSegments>& given, uint32_t count,
                     uint32_t most);
uint64_t size_of(const Segments& segments);

class Domain final : public Object {
 public:
  // `access` is of ibv_access_flags; 0 is to read locally.
  using Access = uint32_t;

  explicit Domain(Context& owner) : context(owner) {}

  // Whether each segment lies within the region of its key, which allows that.
  bool allows(std::span<const Segment> segments, Access access) const;
  // Each is of some bytes from `offset` on. False if that is not allowed, or the memory has gone.
  bool read(std::span<const Segment> segments, Access access, uint64_t offset,
            std::span<uint8_t> bytes) const;
  bool write(std::span<const Segment> segments, Access access, uint64_t offset,
             std::span<const uint8_t> bytes) const;

  Context& context;

 private:
  friend class Region;

  std::optional<uint64_t> address_of(const Segment& segment, Access access) const;
  // Calls `copy(address, from, length)` for each piece, where `from` counts within the `size`.
  template <class Copy>
  bool for_each_piece(std::span<const Segment> segments, Access access, uint64_t offset,
                      size_t size, Copy copy) const;

  std::map<uint32_t, RegisterMemory> regions_;  // by key
};

class Region final : public Object {
 public:
  // Throws Refusal.
  Region(std::shared_ptr<Domain> domain, const RegisterMemory& request, uint32_t key);
  ~Region() override { domain_->regions_.erase(key_); }

 private:
  std::shared_ptr<Domain> domain_;
  uint32_t key_;
};

struct AddressHandle final : Object {
  AddressHandle(std::shared_ptr<Domain> its_domain, const Destination& its_destination)
      : domain(std::move(its_domain)),
        destination(its_destination),
        address(address_of(destination)) {}

  std::shared_ptr<Domain> domain;
  Destination destination;
  uint32_t address;
};

}  // namespace weir::verbs
