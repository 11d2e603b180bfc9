// One step of a pipeline. Override the events that matter to you; the rest pass through.
// Netty calls it SimpleChannelHandler.
#pragma once

#include "../plumbing/socket.hpp"
#include "future.hpp"
#include "message.hpp"

// The upstream events that carry no data, in the order of a connection's life.
enum class Event {
  open,
  bound,
  connected,
  read_complete,        // every message of one read has been delivered
  writability_changed,  // pending output crossed a water mark
  idle,                 // see IdleHandler; closes the channel unless a handler keeps it
  input_closed,         // no message will follow; closes the channel unless a handler keeps it
  disconnected,
  unbound,
  closed,
};

const char* name_of(Event event);

class Context;

class Handler {
 public:
  virtual ~Handler() = default;

  // Upstream: from the socket to the application.
  virtual void message_received(Context& context, const Message& message);
  virtual void exception_caught(Context& context, const ChannelError& error);
  virtual void handle_upstream(Context& context, Event event);  // calls one of the following
  virtual void channel_open(Context& context);
  virtual void channel_bound(Context& context);
  virtual void channel_connected(Context& context);
  virtual void read_complete(Context& context);
  virtual void writability_changed(Context& context);
  virtual void channel_idle(Context& context);
  virtual void input_closed(Context& context);
  virtual void channel_disconnected(Context& context);
  virtual void channel_unbound(Context& context);
  virtual void channel_closed(Context& context);

  // Downstream: from the application to the socket.
  virtual void bind_requested(Context& context, const Address& address,
                              const ChannelFuture& future);
  virtual void write_requested(Context& context, const Message& message,
                               const ChannelFuture& future);
  virtual void set_readable_requested(Context& context, bool readable);
  virtual void close_requested(Context& context, const ChannelFuture& future);

  // The moment to start a timer in a running pipeline, and the last one to cancel it.
  virtual void after_add(Context& /*context*/) {}
  virtual void after_remove(Context& /*context*/) {}
};

// Where downstream events end, and turn into action. What a sink does not override is refused.
class ChannelSink : public Handler {
 public:
  void bind_requested(Context&, const Address&, const ChannelFuture&) override { refuse("bind"); }
  void write_requested(Context&, const Message&, const ChannelFuture&) override { refuse("write"); }
  void set_readable_requested(Context&, bool) override { refuse("pause"); }
  void close_requested(Context& context, const ChannelFuture& future) override = 0;

 private:
  static void refuse(const std::string& what) {
    throw std::logic_error("this channel cannot " + what);
  }
};
