// TCP keeps no boundaries: a read may hold half a message, or many. A decoder finds them again.
#pragma once

#include "../channel/buffer.hpp"
#include "../channel/channel.hpp"

class FrameDecoder : public Handler {
 public:
  void message_received(Context& context, const Message& message) final {
    std::string_view input = message.as<Bytes>().bytes;
    while (!input.empty() && context.channel().is_open()) {
      if (context.is_removed()) return context.fire_message(Bytes{input});  // for its successor
      decode(context, input);
    }
  }

  void after_remove(Context& context) final {
    if (!partial_.empty())
      deliver_partial([&](std::string_view bytes) { context.fire_message(Bytes{bytes}); });
  }

 protected:
  // Takes at least one byte off the front of `input`, and fires at most one message. A message that
  // arrived whole is passed on as a view of `input`; only a split one is gathered in partial().
  virtual void decode(Context& context, std::string_view& input) = 0;

  Buffer& partial() { return partial_; }

  // Empties partial() before the call, in which a handler might remove this decoder.
  template <typename Deliver>
  void deliver_partial(Deliver deliver) {
    Buffer whole = std::exchange(partial_, {});
    deliver(whole.view());
    whole.clear();
  }

  static std::string_view take(std::string_view& input, std::size_t most) {
    const std::string_view front = input.substr(0, most);
    input.remove_prefix(front.size());
    return front;
  }

  static void report_too_long(Context& context, const std::string& what) {
    context.fire_exception({ChannelError::Cause::too_long, what + " too long"});
  }

 private:
  Buffer partial_;
};
