// Buffers lent to the kernel in advance. It picks one when bytes arrive, so a receive that is only
// waiting ties up no memory. A buffer is ours from its completion until give_back.
#pragma once

#include <liburing.h>

#include <array>
#include <memory>
#include <string_view>

class BufferRing {
 public:
  static constexpr unsigned short group = 0;
  static constexpr unsigned short count = 256;
  static constexpr unsigned size = 32 * 1024;

  // Returns 0, or minus errno.
  int register_with(io_uring& ring) {
    io_uring_buf_reg request{.ring_addr = reinterpret_cast<std::uintptr_t>(entries_.data()),
                             .ring_entries = count,
                             .bgid = group};
    for (unsigned short id = 0; id < count; ++id) give_back(id);
    return io_uring_register_buf_ring(&ring, &request, 0);
  }

  std::string_view view(unsigned short id, int length) const {
    return {buffers_[id].data(), static_cast<std::size_t>(length)};
  }

  void give_back(unsigned short id) {
    auto* shared = reinterpret_cast<io_uring_buf_ring*>(entries_.data());
    io_uring_buf_ring_add(shared, buffers_[id].data(), size, id, io_uring_buf_ring_mask(count), 0);
    io_uring_buf_ring_advance(shared, 1);
  }

 private:
  // One cache line apart from a power of two, or every short message would fight for the same
  // few lines of the cache.
  using Storage = std::array<char, size + 64>;

  alignas(65536) std::array<io_uring_buf, count> entries_{};  // on a page boundary of any machine
  std::unique_ptr<Storage[]> buffers_ = std::make_unique_for_overwrite<Storage[]>(count);
};
