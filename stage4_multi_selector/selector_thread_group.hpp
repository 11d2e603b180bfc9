// Owns the selector threads, and decides which of them gets each socket.
#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "server.hpp"

class SelectorThreadGroup {
 public:
  SelectorThreadGroup(const Options& options, int size) {
    const auto hand_over = [this](Channel channel) { register_channel(std::move(channel)); };
    for (int index = 0; index < size; ++index)
      threads_.push_back(std::make_unique<SelectorThread>(options, index, hand_over));
  }

  // One thread may be handing a client to another, so all stop before any is destroyed.
  ~SelectorThreadGroup() {
    for (const auto& thread : threads_) thread->stop();
  }

  // Returns the address with the port that was really bound.
  Address bind(const Address& address) {
    Listener listener(address);
    const Address bound = listener.address();
    register_channel(std::move(listener));
    return bound;
  }

  // Round robin, counting up first: the listener lands on thread 1, then clients on 2, 0, 1...
  void register_channel(Channel channel) {
    threads_[++registered_ % threads_.size()]->enqueue(std::move(channel));
  }

 private:
  std::vector<std::unique_ptr<SelectorThread>> threads_;
  std::atomic<std::size_t> registered_ = 0;
};
