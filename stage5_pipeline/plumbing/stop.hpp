// Turns SIGINT and SIGTERM into a request that any thread can test or wait for.
#pragma once

#include <poll.h>
#include <sys/eventfd.h>

#include <atomic>
#include <csignal>

#include "descriptor.hpp"

inline std::atomic<bool> stop_requested = false;
inline Descriptor stop_event;  // never read, so it wakes every sleeper

inline void catch_stop_signals() {
  stop_event = Descriptor(checked(::eventfd(0, EFD_CLOEXEC), "eventfd"));
  const auto request_stop = [](int) {
    stop_requested = true;
    ::eventfd_write(stop_event.fd(), 1);
  };
  std::signal(SIGINT, request_stop);
  std::signal(SIGTERM, request_stop);
}

// Sleeps for that long (-1: for ever), or until the server is asked to stop.
inline void sleep_unless_stopped(int milliseconds) {
  pollfd stop{.fd = stop_event.fd(), .events = POLLIN, .revents = 0};
  if (milliseconds != 0) ::poll(&stop, 1, milliseconds);
}

inline void wait_for_stop() {
  while (!stop_requested) sleep_unless_stopped(-1);
}
