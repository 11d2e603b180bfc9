// The result of a bind, write or close, which may not be known yet. Copies share one result.
#pragma once

#include <condition_variable>
#include <optional>

#include "../loop/event_loop.hpp"
#include "../loop/survive.hpp"
#include "channel_error.hpp"

class ChannelFuture {
 public:
  using Result = std::optional<ChannelError>;  // nothing for success
  using Listener = std::function<void(const Result&)>;

  // The default future means that nobody is asking. It costs nothing, and can only be completed.
  ChannelFuture() = default;
  static ChannelFuture pending() { return ChannelFuture(std::make_shared<State>()); }
  explicit operator bool() const { return state_ != nullptr; }

  // The first result stands.
  void succeed() const { complete(std::nullopt); }
  void fail(const ChannelError& error) const { complete(error); }

  // Runs on the thread that completes the future, or here and now if that has already happened.
  void add_listener(Listener listener) const {
    std::unique_lock lock(state().mutex);
    if (state_->done) {
      lock.unlock();
      notify(listener);
    } else {
      state_->listeners.push_back(std::move(listener));
    }
  }

  // Waits, and throws the error if there was one.
  void sync() const {
    std::unique_lock lock(state().mutex);
    if (!state_->done && EventLoop::on_any_loop())
      throw std::logic_error("waiting for a future would block this I/O thread; add a listener");
    state_->completed.wait(lock, [this] { return state_->done; });
    if (state_->result) throw ChannelError(*state_->result);
  }

 private:
  struct State {
    std::mutex mutex;
    std::condition_variable completed;
    bool done = false;
    Result result;
    std::vector<Listener> listeners;
  };

  explicit ChannelFuture(std::shared_ptr<State> state) : state_(std::move(state)) {}

  State& state() const {
    if (!state_) throw std::logic_error("this future was not made with ChannelFuture::pending()");
    return *state_;
  }

  void complete(const Result& result) const {
    if (!state_) return;
    std::unique_lock lock(state_->mutex);
    if (std::exchange(state_->done, true)) return;
    state_->result = result;
    const std::vector<Listener> listeners = std::move(state_->listeners);
    state_->completed.notify_all();
    lock.unlock();
    for (const Listener& listener : listeners) notify(listener);
  }

  void notify(const Listener& listener) const {
    survive([&] { listener(state_->result); });
  }

  std::shared_ptr<State> state_;
};
