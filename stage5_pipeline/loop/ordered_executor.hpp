// Threads for work that may block. The tasks of one lane run one at a time and in order, on any
// of the threads. Netty calls it OrderedMemoryAwareThreadPoolExecutor.
#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>
#include <unordered_map>
#include <vector>

#include "../plumbing/log.hpp"
#include "timers.hpp"

class OrderedExecutor {
 public:
  using Lane = const void*;

  explicit OrderedExecutor(int size) {
    for (int index = 0; index < size; ++index) threads_.emplace_back([this, index] { run(index); });
  }

  // Runs what is still queued, then joins the threads.
  ~OrderedExecutor() {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
    has_work_.notify_all();
  }

  // Never blocks, as the caller is an I/O thread. The task must not throw.
  void submit(Lane lane, Task task) {
    const std::lock_guard lock(mutex_);
    const bool was_idle = !lanes_.contains(lane);
    lanes_[lane].push_back(std::move(task));
    if (!was_idle) return;
    ready_.push_back(lane);
    has_work_.notify_one();
  }

 private:
  void run(int index) {
    name_this_thread("offload-" + std::to_string(index));
    std::unique_lock lock(mutex_);
    for (;;) {
      has_work_.wait(lock, [this] { return stopping_ || !ready_.empty(); });
      if (ready_.empty()) return;
      const Lane lane = take_front(ready_);
      Task task = take_front(lanes_[lane]);
      lock.unlock();
      task();
      task = nullptr;  // what it holds is released outside the lock too
      lock.lock();
      if (lanes_[lane].empty()) {
        lanes_.erase(lane);
      } else {
        ready_.push_back(lane);  // at the back, so that a busy lane cannot keep a thread
      }
    }
  }

  template <typename Item>
  static Item take_front(std::deque<Item>& queue) {
    Item item = std::move(queue.front());
    queue.pop_front();
    return item;
  }

  std::mutex mutex_;
  std::condition_variable has_work_;
  std::unordered_map<Lane, std::deque<Task>> lanes_;  // those that are waiting or running
  std::deque<Lane> ready_;                            // those that are waiting
  bool stopping_ = false;
  std::vector<std::jthread> threads_;  // last, so that they are joined first
};
