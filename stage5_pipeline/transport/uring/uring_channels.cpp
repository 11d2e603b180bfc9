// The channels on io_uring. They call no accept, recv or send: they start operations, and hear how
// those went. Built only with -DWITH_LIBURING and -luring.
#include "../transports.hpp"

#ifdef WITH_LIBURING

#include <poll.h>

#include "uring_loop.hpp"

namespace {

class UringServerChannel final : public ServerChannel {
 public:
  UringServerChannel(UringLoop& boss, ChannelFactory& factory)
      : ServerChannel(boss, factory), boss_(boss) {}

 private:
  void start_accepting() override {
    boss_.submit(accept_, [this](io_uring_sqe* entry) {
      io_uring_prep_multishot_accept(entry, fd(), nullptr, nullptr, SOCK_CLOEXEC);
    });
  }

  void accept_completed(int result) {
    Descriptor client(result);
    if (client && is_open()) accepted(std::move(client));
    if (accept_.in_flight) return;
    if (!is_open()) return released();
    if (result != -EMFILE && result != -ENFILE) return start_accepting();
    // Out of descriptors, an accept fails at once even if nobody is waiting. So wait for somebody,
    // and let the listener turn them away as it does on epoll.
    boss_.submit(poll_,
                 [this](io_uring_sqe* entry) { io_uring_prep_poll_add(entry, fd(), POLLIN); });
  }

  void poll_completed() {
    if (!is_open()) return released();
    accept_now();
    start_accepting();
  }

  void release() override {
    if (!accept_.in_flight && !poll_.in_flight) return released();
    boss_.cancel(accept_);
    boss_.cancel(poll_);
  }

  UringLoop& boss_;
  Operation accept_{[this](const io_uring_cqe& done) { accept_completed(done.res); }};
  Operation poll_{[this](const io_uring_cqe&) { poll_completed(); }};
};

class UringSocketChannel final : public SocketChannel {
 public:
  UringSocketChannel(UringLoop& worker, std::shared_ptr<Channel> parent, Descriptor socket)
      : SocketChannel(worker, std::move(parent), std::move(socket)), worker_(worker) {}

 private:
  // One multishot receive serves the channel until it is paused. The kernel also ends it when its
  // buffer ring runs empty or the completion queue fills, and then it is simply started again.
  void reading_changed() override {
    if (!wants_input()) return worker_.cancel(receive_);
    if (!held_.empty() || held_end_) return deliver_held_soon();
    if (receive_.in_flight) return;
    buffers_ = streaming_ ? &worker_.large_buffers() : &worker_.small_buffers();
    worker_.submit(receive_, [this](io_uring_sqe* entry) {
      (streaming_ ? io_uring_prep_recv : io_uring_prep_recv_multishot)(entry, fd(), nullptr, 0, 0);
      entry->flags |= IOSQE_BUFFER_SELECT;
      entry->buf_group = buffers_->group;
      // Polling first puts this receive behind those that found the ring empty last turn.
      if (streaming_ && !went_without_) entry->ioprio |= IORING_RECVSEND_POLL_FIRST;
    });
  }

  void receive_completed(const io_uring_cqe& done) {
    if ((done.flags & IORING_CQE_F_BUFFER) != 0) {
      const auto id = static_cast<unsigned short>(done.flags >> IORING_CQE_BUFFER_SHIFT);
      BufferRing& buffers = *buffers_;  // a handler may start the next receive, on the other ring
      if (done.res > 0) deliver_or_hold(buffers.view(id, done.res));
      buffers.give_back(id);
      // A multishot receive can empty its ring before we hear of it, so that ring is small. A
      // client that fills a small buffer gets one large one per turn from then on, as on epoll.
      if (std::cmp_equal(done.res, buffers.size) && !std::exchange(streaming_, true))
        worker_.cancel(receive_);
    }
    went_without_ = done.res == -ENOBUFS;
    if (done.res == 0) held_end_ = true;
    if (done.res < 0 && done.res != -ENOBUFS && done.res != -ECANCELED) failed("recv", -done.res);
    if (receive_.in_flight) return;
    reading_changed();
    release_when_quiet();
  }

  // A pause takes effect only when its cancel does. What arrives until then is copied aside, so
  // that handlers see nothing while paused and the ring gets its buffers back.
  void deliver_or_hold(std::string_view bytes) {
    if (wants_input() && held_.empty()) return received(bytes);
    held_.append(bytes);
    worker_.cancel(receive_);
  }

  // A task, because whoever resumed reading may be a handler in the middle of a call.
  void deliver_held_soon() {
    if (std::exchange(delivery_posted_, true)) return;
    loop().post([this, keep_alive = shared_from_this()] {
      delivery_posted_ = false;
      if (!wants_input()) return;
      if (held_.empty() && std::exchange(held_end_, false)) return end_of_input();
      const std::string_view bytes = held_.view().substr(0, worker_.large_buffers().size);
      if (!bytes.empty()) received(bytes);
      held_.consume(bytes.size());
      reading_changed();
    });
  }

  // One send at a time: a second could overtake what a short first one has left.
  void start_sending() override {
    if (send_.in_flight) return;
    worker_.submit(send_, [this](io_uring_sqe* entry) {
      const std::string_view bytes = output();
      io_uring_prep_send(entry, fd(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    });
  }

  void send_completed(int result) {
    if (result < 0) failed("send", -result);
    if (result > 0) sent(static_cast<std::size_t>(result));
    if (state() != State::closed && pending_bytes() > 0) start_sending();
    release_when_quiet();
  }

  void release() override {
    worker_.cancel(receive_);
    worker_.cancel(send_);
    release_when_quiet();
  }

  void release_when_quiet() {
    if (state() != State::closed || receive_.in_flight || send_.in_flight) return;
    if (!std::exchange(released_, true)) released();
  }

  UringLoop& worker_;
  Operation receive_{[this](const io_uring_cqe& done) { receive_completed(done); }};
  Operation send_{[this](const io_uring_cqe& done) { send_completed(done.res); }};
  BufferRing* buffers_ = nullptr;  // the ring that the latest receive draws on
  bool streaming_ = false;
  bool went_without_ = false;
  Buffer held_;
  bool held_end_ = false;  // end of input waits its turn behind the held bytes
  bool delivery_posted_ = false;
  bool released_ = false;
};

}  // namespace

std::unique_ptr<ChannelFactory> make_uring_channel_factory(int workers) {
  return std::make_unique<TransportFactory<UringLoop, UringServerChannel, UringSocketChannel>>(
      workers);
}

#else

std::unique_ptr<ChannelFactory> make_uring_channel_factory(int /*workers*/) {
  throw std::runtime_error(
      "io_uring is not available: this program was built without liburing 2.3 or later");
}

#endif
