// What happens around each kind of call. `real` makes the call itself.
#pragma once

#include <poll.h>
#include <sys/select.h>
#include <sys/uio.h>

#include "injection.hpp"

namespace lab {

template <typename Real>
auto recorded(Record record, Real real) {
  const auto result = real();
  finish(record, result);
  return result;
}

// `real(limit)` moves at most `limit` bytes, of which the first are at `data`.
template <typename Real>
ssize_t transfer(Call call, int fd, const void* data, std::size_t size, int flags, Real real) {
  const Subject subject = subject_of(fd);
  if (subject.kind == Subject::Kind::wake_up)
    return recorded(begin(call == Call::send ? Call::wake_up : Call::clear_wake_up, subject),
                    [&] { return real(size); });
  if (!subject.is_client()) return real(size);

  Record record = begin(call, subject);
  const ssize_t moved = inject_error(fd, flags, record) ? -1 : real(inject_shortness(size, record));
  if (moved > 0) {
    if (record.injected) renew_edge(fd);
    if (call == Call::receive) shared->receives.fetch_add(1, relaxed);
    const auto* bytes = static_cast<const char*>(data);
    const std::size_t shown =
        std::min({static_cast<std::size_t>(moved), size, record.bytes.size()});
    for (std::size_t i = 0; i < shown; ++i) record.bytes[i] = bytes[i];
  }
  finish(record, moved);
  return moved;
}

// A vectored call is shortened within its first piece.
template <typename Real>
ssize_t transfer_pieces(Call call, int fd, const iovec* pieces, std::size_t count, int flags,
                        Real real) {
  if (count == 0 || subject_of(fd).kind == Subject::Kind::other) return real(pieces, count);
  return transfer(call, fd, pieces->iov_base, pieces->iov_len, flags, [&](std::size_t limit) {
    const iovec shortened{pieces->iov_base, limit};
    return limit == pieces->iov_len ? real(pieces, count) : real(&shortened, 1);
  });
}

template <typename Message, typename Real>
ssize_t transfer_message(Call call, int fd, Message* message, int flags, Real real) {
  return transfer_pieces(call, fd, message->msg_iov, message->msg_iovlen, flags,
                         [&](const iovec* pieces, std::size_t count) {
                           if (pieces == message->msg_iov) return real(fd, message, flags);
                           msghdr shortened = *message;
                           shortened.msg_iov = const_cast<iovec*>(pieces);
                           shortened.msg_iovlen = count;
                           return real(fd, &shortened, flags);
                         });
}

template <typename Real>
int accept_client(int listener, Real real) {
  Record record = begin(Call::accept, subject_of(listener));
  const int fd = inject_error(listener, 0, record) ? -1 : real();
  if (fd >= 0) {
    classify(fd, Subject::Kind::client);
    record.subject = subject_of(fd);
  }
  finish(record, fd);
  return fd;
}

inline void report_ready(Subject subject, std::uint32_t events) {
  Record record = begin(Call::ready, subject);
  record.detail = events;
  finish(record, 1);
}

template <typename Real>
int wait_on_selector(int selector, const epoll_event* events, bool would_sleep, Real real) {
  Record record = begin(Call::wait);
  int count = 0;
  if (strikes(Fault::interrupted, record)) {
    errno = EINTR;
    count = -1;
  } else if (!inject_empty_wake_up(selector, would_sleep, record)) {
    count = real();
  }
  finish(record, count);
  for (int i = 0; i < count; ++i)
    report_ready(subject_of_event(selector, events[i]), events[i].events);
  return count;
}

// poll and epoll use the same bits.
template <typename Real>
int wait_in_poll(const pollfd* fds, nfds_t size, Real real) {
  const int count = recorded(begin(Call::poll), real);
  for (nfds_t i = 0; i < size && count > 0; ++i)
    if (fds[i].revents != 0)
      report_ready(subject_of(fds[i].fd), static_cast<std::uint16_t>(fds[i].revents));
  return count;
}

template <typename Real>
int wait_in_select(int size, const fd_set* readable, const fd_set* writable, Real real) {
  const int count = recorded(begin(Call::poll), real);
  for (int fd = 0; fd < size && count > 0; ++fd) {
    const auto in = [fd](const fd_set* set) { return set != nullptr && FD_ISSET(fd, set); };
    const std::uint32_t events = (in(readable) ? EPOLLIN : 0U) | (in(writable) ? EPOLLOUT : 0U);
    if (events != 0) report_ready(subject_of(fd), events);
  }
  return count;
}

}  // namespace lab
