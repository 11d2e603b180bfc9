// Fires `idle` when the peer has been silent for too long. Put it near the head of the pipeline.
#pragma once

#include "../channel/channel.hpp"

class IdleHandler final : public Handler {
 public:
  explicit IdleHandler(std::chrono::milliseconds limit) : limit_(limit) {}

  void channel_connected(Context& context) override {
    restart(context);
    context.fire(Event::connected);
  }

  // A message only notes the time. The timer sorts it out when it fires, which is far less often.
  void message_received(Context& context, const Message& message) override {
    context.fire_message(message);
    last_heard_ = Clock::now();
  }

  // A peer that we have chosen not to listen to is not silent.
  void set_readable_requested(Context& context, bool readable) override {
    pauses_ = std::max(0, pauses_ + (readable ? -1 : 1));
    last_heard_ = Clock::now();
    context.set_readable(readable);
  }

  void channel_closed(Context& context) override {
    after_remove(context);
    context.fire(Event::closed);
  }

  void after_add(Context& context) override {
    if (context.channel().loop().in_loop()) restart(context);  // the channel is already running
  }

  void after_remove(Context& context) override { context.channel().loop().timers().cancel(timer_); }

 private:
  using Clock = Timers::Clock;

  void restart(Context& context) {
    last_heard_ = Clock::now();
    check_in(context, limit_);
  }

  void check_in(Context& context, Clock::duration delay) {
    Timers& timers = context.channel().loop().timers();
    timers.cancel(timer_);
    timer_ = timers.schedule(delay, [this, &context] { check(context); });
  }

  void check(Context& context) {
    const Clock::duration left = last_heard_ + limit_ - Clock::now();
    if (left > Clock::duration::zero()) return check_in(context, left);
    restart(context);
    Channel& channel = context.channel();
    if (channel.pending_bytes() > 0) {
      // Taking output is a sign of life. If it takes none, an orderly close would never finish.
      if (std::exchange(sent_bytes_, channel.sent_bytes()) == channel.sent_bytes()) channel.abort();
    } else if (pauses_ == 0 && channel.is_open()) {
      context.fire(Event::idle);
    }
  }

  const Clock::duration limit_;
  Clock::time_point last_heard_;
  Timers::Id timer_;
  std::uint64_t sent_bytes_ = 0;  // at the last check
  int pauses_ = 0;
};
