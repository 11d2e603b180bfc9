// Decides which calls suffer the chosen fault.
#pragma once

#include <sys/socket.h>
#include <sys/syscall.h>

#include "journal.hpp"

namespace lab {

// The same seed gives the same sequence, whichever threads draw from it (SplitMix64).
inline std::uint64_t draw() {
  std::uint64_t x = shared->seed + 0x9e3779b97f4a7c15 * (1 + shared->draws.fetch_add(1, relaxed));
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

inline bool active(Fault fault) { return shared != nullptr && shared->fault == fault; }

inline void mark_injected(Record& record) {
  record.injected = true;
  shared->injected.fetch_add(1, relaxed);
}

// Strikes half of the calls that it applies to.
inline bool strikes(Fault fault, Record& record) {
  if (!active(fault) || draw() % 2 == 0) return false;
  mark_injected(record);
  return true;
}

// We have just claimed that a socket is drained or full. Had that been true, the kernel would
// report it when it became ready again, and an edge-triggered server is right to wait for that.
inline void renew_edge(int fd) {
  const Known* entry = known(fd);
  if (entry == nullptr) return;
  epoll_event event{entry->events.load(relaxed), {.u64 = entry->data.load(relaxed)}};
  if ((event.events & (EPOLLET | EPOLLONESHOT)) != EPOLLET) return;
  const int error = errno;
  ::syscall(SYS_epoll_ctl, entry->selector.load(relaxed), EPOLL_CTL_MOD, fd, &event);
  errno = error;
}

// Returns whether the call is to fail, with errno set, instead of being made.
inline bool inject_error(int fd, int flags, Record& record) {
  if (strikes(Fault::interrupted, record)) {
    errno = EINTR;
    return true;
  }
  const bool may_say_eagain =
      active(Fault::spurious_eagain) &&
      ((flags & MSG_DONTWAIT) != 0 || (::fcntl(fd, F_GETFL) & O_NONBLOCK) != 0);
  if (may_say_eagain && strikes(Fault::spurious_eagain, record)) {
    errno = EAGAIN;
  } else if (record.call == Call::accept && strikes(Fault::aborted_accepts, record)) {
    errno = ECONNABORTED;
  } else {
    return false;
  }
  renew_edge(fd);
  return true;
}

// The number of bytes that the call may move.
inline std::size_t inject_shortness(std::size_t size, Record& record) {
  // Not marked as injected, so no edge is renewed: it stands in for a much fuller socket.
  if (record.call != Call::send && active(Fault::tiny_reads))
    return std::min<std::size_t>(size, 64);
  const Fault fault = record.call == Call::send ? Fault::short_writes : Fault::short_reads;
  if (size < 2 || !strikes(fault, record)) return size;
  return 1 + draw() % std::min<std::size_t>(size - 1, 64);
}

// Models the JDK's epoll bug, which Netty works around: once a thread has been woken twice, its
// selector returns at once with nothing, many times over or until the thread uses another.
inline bool inject_empty_wake_up(int selector, bool would_sleep, Record& record) {
  static thread_local int waits = 0;
  static thread_local int broken_selector = -1;
  static thread_local std::uint64_t left = 0;
  if (!active(Fault::empty_wake_ups) || !would_sleep) return false;
  if (waits < 3 && ++waits == 3) {
    broken_selector = selector;
    left = 1000 + draw() % 1000;
  }
  if (selector != broken_selector) left = 0;
  if (left == 0) return false;
  --left;
  mark_injected(record);
  return true;
}

}  // namespace lab
