// Buffers lent to the kernel in advance. It picks one when bytes arrive, so a receive that is only
// waiting ties up no memory. A buffer is ours from its completion until give_back.
#pragma once

#include <liburing.h>

#include <array>
#include <memory>
#include <string_view>

class BufferRing {
 public:
  static constexpr unsigned short max_count = 256;

  const unsigned short group;  // how a receive names this ring
  const unsigned short count;  // a power of two
  const unsigned size;

  BufferRing(unsigned short group_id, unsigned short buffer_count, unsigned buffer_size)
      : group(group_id), count(buffer_count), size(buffer_size) {}

  // Returns 0, or minus errno.
  int register_with(io_uring& ring) {
    io_uring_buf_reg request{.ring_addr = reinterpret_cast<std::uintptr_t>(entries_.data()),
                             .ring_entries = count,
                             .bgid = group};
    for (unsigned short id = 0; id < count; ++id) give_back(id);
    return io_uring_register_buf_ring(&ring, &request, 0);
  }

  std::string_view view(unsigned short id, int length) const {
    return {&storage_[id * stride_], static_cast<std::size_t>(length)};
  }

  void give_back(unsigned short id) {
    auto* shared = reinterpret_cast<io_uring_buf_ring*>(entries_.data());
    io_uring_buf_ring_add(shared, &storage_[id * stride_], size, id, io_uring_buf_ring_mask(count),
                          0);
    io_uring_buf_ring_advance(shared, 1);
  }

 private:
  // One cache line apart from a power of two, or every short message would fight for the same
  // few lines of the cache.
  const std::size_t stride_ = size + 64;
  std::unique_ptr<char[]> storage_ = std::make_unique_for_overwrite<char[]>(count * stride_);
  alignas(65536) std::array<io_uring_buf, max_count> entries_{};  // on a page of any machine
};
