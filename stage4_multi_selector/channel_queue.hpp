// How a socket crosses from one thread to another: a queue, and a wake-up for its sleeping owner.
#pragma once

#include <sys/eventfd.h>

#include <mutex>
#include <utility>
#include <variant>
#include <vector>

#include "plumbing/socket.hpp"

// Java's word for a socket of either kind: the listener, or one client.
using Channel = std::variant<Listener, Descriptor>;

class ChannelQueue {
 public:
  // Readable after a wake-up. The owner watches it like any socket.
  int fd() const { return wakeup_.fd(); }

  void wake_up() const { ::eventfd_write(fd(), 1); }

  // Any thread. Queue first and wake second, or the owner could wake, find nothing and sleep on.
  void put(Channel channel) {
    {
      const std::lock_guard lock(mutex_);
      channels_.push_back(std::move(channel));
    }
    wake_up();
  }

  // The owner. Wake-ups add up into one, so it takes everything. It clears the wake-up first, so
  // that a put which comes in between is either taken now or wakes it again.
  std::vector<Channel> take_all() {
    eventfd_t ignored = 0;
    ::eventfd_read(fd(), &ignored);
    const std::lock_guard lock(mutex_);
    return std::exchange(channels_, {});
  }

 private:
  Descriptor wakeup_{checked(::eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC), "eventfd")};
  std::mutex mutex_;
  std::vector<Channel> channels_;
};
