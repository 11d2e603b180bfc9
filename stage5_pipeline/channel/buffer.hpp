// Bytes that are waiting. An empty buffer holds no memory: it borrows its storage from a pool that
// belongs to the thread, so an idle connection costs nothing and a busy one allocates nothing.
#pragma once

#include <string_view>
#include <utility>
#include <vector>

class Buffer {
 public:
  std::string_view view() const { return {storage_.data() + start_, size()}; }
  std::size_t size() const { return storage_.size() - start_; }
  bool empty() const { return storage_.empty(); }

  void append(std::string_view bytes) {
    if (empty() && !bytes.empty()) pool.lend(storage_);
    storage_.insert(storage_.end(), bytes.begin(), bytes.end());
  }

  void consume(std::size_t count) {
    start_ += count;
    if (size() == 0) clear();
  }

  void clear() {
    start_ = 0;
    if (!empty()) pool.take_back(std::move(storage_));
  }

 private:
  using Storage = std::vector<char>;

  class Pool {
   public:
    void lend(Storage& borrower) {
      if (spare_.empty()) return;
      borrower = std::move(spare_.back());
      spare_.pop_back();
      bytes_ -= borrower.capacity();
    }

    void take_back(Storage storage) {
      if (bytes_ + storage.capacity() > most_bytes) return;
      bytes_ += storage.capacity();
      storage.clear();
      spare_.push_back(std::move(storage));
    }

   private:
    static constexpr std::size_t most_bytes = 4 << 20;
    std::vector<Storage> spare_;
    std::size_t bytes_ = 0;
  };

  static thread_local Pool pool;

  Storage storage_;
  std::size_t start_ = 0;
};

inline thread_local Buffer::Pool Buffer::pool;
