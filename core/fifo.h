#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <utility>

namespace weir {

// A FIFO that allocates only when it outgrows its past peak. std::deque allocates as it advances.
template <class T>
class Fifo {
 public:
  bool empty() const { return size_ == 0; }
  uint32_t size() const { return size_; }
  T& operator[](uint32_t index) { return items_[(head_ + index) & (capacity_ - 1)]; }
  const T& operator[](uint32_t index) const { return items_[(head_ + index) & (capacity_ - 1)]; }
  T& front() { return items_[head_]; }
  const T& front() const { return items_[head_]; }

  void push(const T& item) { append() = item; }
  // For the caller to fill in.
  T& append() {
    if (size_ == capacity_) grow();
    return (*this)[size_++];
  }

  void drop_front() {
    // Starting over keeps a short queue in the cache, however large it once grew.
    head_ = --size_ == 0 ? 0 : (head_ + 1) & (capacity_ - 1);
  }
  T pop_back() { return (*this)[--size_]; }
  T pop() {
    const T& item = front();
    drop_front();
    return item;
  }

 private:
  using Storage = T[];  // half the size of an empty vector

  [[gnu::noinline]] void grow() {
    const uint32_t capacity = capacity_ == 0 ? 4 : capacity_ * 2;
    auto items = std::make_unique<Storage>(capacity);
    for (uint32_t i = 0; i < size_; ++i) items[i] = std::move((*this)[i]);
    items_ = std::move(items);
    capacity_ = capacity;
    head_ = 0;
  }

  std::unique_ptr<Storage> items_;
  uint32_t capacity_ = 0;
  uint32_t head_ = 0;
  uint32_t size_ = 0;
};

}  // namespace weir
