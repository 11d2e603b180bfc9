#include "channel.hpp"

#include <cassert>

Channel::Channel(EventLoop& loop, std::shared_ptr<Channel> parent)
    : loop_(loop), parent_(std::move(parent)), pipeline_(*this, *this) {}

ChannelError Channel::closed_error() {
  return {ChannelError::Cause::socket, "the channel is closed"};
}

void Channel::on_loop(const ChannelFuture& future, Task task) {
  if (loop_.in_loop()) return task();
  if (!loop_.post([keep_alive = shared_from_this(), run = std::move(task)] { run(); }))
    future.fail(closed_error());
}

void Channel::write(const Message& message, const ChannelFuture& future) {
  if (loop_.in_loop()) return pipeline_.tail().write(message, future);  // with no copy
  on_loop(future, [this, kept = KeptMessage(message), future] { write(kept.get(), future); });
}

void Channel::set_readable(bool readable) {
  on_loop({}, [this, readable] { pipeline_.tail().set_readable(readable); });
}

void Channel::close(const ChannelFuture& future) {
  on_loop(future, [this, future] { pipeline_.tail().close(future); });
}

void Channel::abort() {
  on_loop({}, [this] {
    if (state_.exchange(State::closed) != State::closed) release();
  });
}

void Channel::fail(const ChannelError& error) {
  abort();
  pipeline_.head().fire_exception(error);
}

bool Channel::begin_draining(const ChannelFuture& future) {
  assert(loop_.in_loop());
  if (torn_down_) {
    future.succeed();
  } else if (future) {
    close_futures_.push_back(future);
  }
  if (!is_open()) return false;
  state_ = State::draining;
  return true;
}

// A task, so that the channel outlives the dispatch that closed it, `closed` is the last event that
// any handler sees, and the descriptor cannot be reused while the loop still holds events for it.
void Channel::released() {
  loop_.post([this, keep_alive = shared_from_this()] {
    torn_down_ = true;
    tear_down();
    fire(Event::closed);
    for (const ChannelFuture& future : std::exchange(close_futures_, {})) future.succeed();
    loop_.detach(this);
  });
}
