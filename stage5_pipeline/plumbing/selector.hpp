// epoll under Java's name. It is level-triggered: a descriptor is reported for as long as it is
// ready. Closing a descriptor also removes it from the selector.
#pragma once

#include <sys/epoll.h>

#include <array>
#include <cstdint>
#include <span>

#include "descriptor.hpp"

class Selector {
 public:
  static constexpr int forever = -1;

  // `interest` is EPOLLIN, EPOLLOUT or both. Errors and hang-ups are reported whatever it is.
  void add(int fd, std::uint32_t interest) { control(EPOLL_CTL_ADD, fd, interest); }
  void modify(int fd, std::uint32_t interest) { control(EPOLL_CTL_MOD, fd, interest); }
  void remove(int fd) { control(EPOLL_CTL_DEL, fd, 0); }

  // Sleeps until something is ready. The result is valid until the next call.
  std::span<const epoll_event> select(int timeout_ms) {
    const int count = ::epoll_wait(epoll_.fd(), ready_.data(), batch_size, timeout_ms);
    if (count < 0 && errno == EINTR) return {};
    return std::span(ready_).first(static_cast<std::size_t>(checked(count, "epoll_wait")));
  }

 private:
  static constexpr int batch_size = 256;

  void control(int operation, int fd, std::uint32_t interest) {
    epoll_event event{.events = interest, .data = {.fd = fd}};
    checked(::epoll_ctl(epoll_.fd(), operation, fd, &event), "epoll_ctl");
  }

  Descriptor epoll_{checked(::epoll_create1(EPOLL_CLOEXEC), "epoll_create1")};
  std::array<epoll_event, batch_size> ready_{};
};
