// Bytes that are waiting. An empty buffer holds no memory: it borrows its storage from a pool that
// belongs to the thread, so an idle connection costs nothing and a busy one allocates nothing.
#pragma once

#include <algorithm>
#include <string_view>
#include <utility>
#include <vector>

class Buffer {
 public:
  std::string_view view() const { return {storage_.data() + start_, size()}; }
  std::size_t size() const { return end_ - start_; }
  bool empty() const { return end_ == 0; }

  void append(std::string_view bytes) {
    if (end_ + bytes.size() > storage_.size()) grow_to(end_ + bytes.size());
    std::copy(bytes.begin(), bytes.end(), storage_.data() + end_);
    end_ += bytes.size();
  }

  void consume(std::size_t count) {
    start_ += count;
    if (start_ == end_) clear();
  }

  void clear() {
    if (!empty()) pool.take_back(std::exchange(storage_, {}));
    start_ = end_ = 0;
  }

 private:
  using Storage = std::vector<char>;

  class Pool {
   public:
    Storage lend() {
      if (spare_.empty()) return {};
      Storage storage = std::move(spare_.back());
      spare_.pop_back();
      bytes_ -= storage.size();
      return storage;
    }

    void take_back(Storage storage) {
      if (bytes_ + storage.size() > most_bytes) return;
      bytes_ += storage.size();
      spare_.push_back(std::move(storage));
    }

   private:
    static constexpr std::size_t most_bytes = 4 << 20;
    std::vector<Storage> spare_;
    std::size_t bytes_ = 0;
  };

  void grow_to(std::size_t needed) {
    if (empty()) storage_ = pool.lend();
    if (needed > storage_.size()) storage_.resize(std::max(needed, 2 * storage_.size()));
  }

  static thread_local Pool pool;

  Storage storage_;
  std::size_t start_ = 0;
  std::size_t end_ = 0;
};

inline thread_local Buffer::Pool Buffer::pool;
