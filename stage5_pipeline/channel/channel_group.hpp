// A set of channels that any thread may use.
#pragma once

#include "channel.hpp"

class ChannelGroup {
 public:
  void add(Channel& channel) {
    const std::lock_guard lock(mutex_);
    members_.push_back(channel.shared_from_this());
  }

  void remove(const Channel& channel) {
    const std::lock_guard lock(mutex_);
    std::erase_if(members_, [&](const auto& member) { return member.get() == &channel; });
  }

  // A copy, so that nobody writes to a channel while holding the lock.
  std::vector<std::shared_ptr<Channel>> members() const {
    const std::lock_guard lock(mutex_);
    return members_;
  }

 private:
  mutable std::mutex mutex_;
  std::vector<std::shared_ptr<Channel>> members_;
};
