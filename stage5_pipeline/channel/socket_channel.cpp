#include "socket_channel.hpp"

#include <cassert>

SocketChannel::SocketChannel(EventLoop& worker, std::shared_ptr<Channel> parent, Descriptor socket)
    : Channel(worker, std::move(parent)), socket_(std::move(socket)), fd_(socket_.fd()) {}

void SocketChannel::open(const ChildOptions& options) {
  options_ = options;
  if (options.tcp_no_delay) enable_option(fd(), IPPROTO_TCP, TCP_NODELAY);
  loop().attach(shared_from_this());
  for (const Event event : {Event::open, Event::bound, Event::connected}) fire(event);
  reading_changed();
}

// Reading ----------------------------------------------------------------------------------------

// A closing channel reads on and discards, so that a peer which is still sending gets to its reply.
bool SocketChannel::wants_input() const {
  if (peer_finished_ || state() == State::closed) return false;
  return state() == State::draining || (writable_ && pauses_ == 0);
}

void SocketChannel::received(std::string_view bytes) {
  if (!is_open() || messages_ended_) return;
  flush_coming_ = true;  // all the replies to this read leave together
  pipeline().head().fire_message(Bytes{bytes});
  fire(Event::read_complete);
  flush();
  pipeline().destroy_removed_handlers();
}

void SocketChannel::end_of_input() {
  peer_finished_ = true;
  end_messages();
  finish_draining();
  reading_changed();
}

void SocketChannel::end_messages() {
  if (is_open() && !std::exchange(messages_ended_, true)) fire(Event::input_closed);
}

void SocketChannel::set_readable_requested(Context&, bool readable) {
  assert(loop().in_loop());
  pauses_ = std::max(0, pauses_ + (readable ? -1 : 1));
  reading_changed();
}

// Writing ----------------------------------------------------------------------------------------

void SocketChannel::write_requested(Context&, const Message& message, const ChannelFuture& future) {
  assert(loop().in_loop());
  const std::string_view bytes = message.as<Bytes>().bytes;
  if (!is_open()) return future.fail(closed_error());
  queued_.append(bytes);
  if (pending_bytes() == 0) return future.succeed();
  if (future) awaited_.push_back({sent_bytes_ + pending_bytes(), future});
  if (!flush_coming_) flush_soon();
  if (pending_bytes() > options_.high_water_mark) set_writable(false);
}

void SocketChannel::flush_soon() {
  flush_coming_ = true;
  loop().post([this, keep_alive = shared_from_this()] { flush(); });
}

void SocketChannel::flush() {
  flush_coming_ = false;
  if (state() != State::closed && pending_bytes() > 0) start_sending();
}

std::string_view SocketChannel::output() {
  if (sending_.empty()) std::swap(sending_, queued_);
  return sending_.view();
}

void SocketChannel::sent(std::size_t count) {
  sending_.consume(count);
  sent_bytes_ += count;
  while (!awaited_.empty() && awaited_.front().end <= sent_bytes_) {
    const ChannelFuture future = std::move(awaited_.front().future);
    awaited_.pop_front();
    future.succeed();
  }
  if (pending_bytes() <= options_.low_water_mark) set_writable(true);
  finish_draining();
}

void SocketChannel::set_writable(bool writable) {
  if (std::exchange(writable_, writable) == writable) return;
  fire(Event::writability_changed);
  reading_changed();
}

// Closing ----------------------------------------------------------------------------------------

// The event follows the messages that are still on their way, so those get their replies.
void SocketChannel::wind_down() { end_messages(); }

void SocketChannel::close_requested(Context&, const ChannelFuture& future) {
  if (!begin_draining(future)) return;
  finish_draining();
  reading_changed();
}

// Closing a socket that has unread input resets it, and the kernel then drops the output that it
// still holds. So we only stop sending, and give the peer a moment to finish.
void SocketChannel::finish_draining() {
  if (state() != State::draining || pending_bytes() > 0) return;
  if (peer_finished_) return abort();
  if (linger_timer_) return;
  ::shutdown(fd(), SHUT_WR);
  linger_timer_ = loop().timers().schedule(linger, [this] { abort(); });
}

void SocketChannel::failed(const char* call, int error) {
  if (state() == State::closed) return;
  fail({ChannelError::Cause::socket, call + (": " + std::generic_category().message(error))});
}

void SocketChannel::tear_down() {
  if (linger_timer_) loop().timers().cancel(*linger_timer_);
  socket_ = {};
  queued_.clear();
  sending_.clear();
  for (const AwaitedWrite& write : std::exchange(awaited_, {})) write.future.fail(closed_error());
  fire(Event::disconnected);
  fire(Event::unbound);
}
