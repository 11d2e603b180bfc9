// What listening and connected channels have in common: one pipeline, one loop, and one way to end.
#pragma once

#include "../pipeline/pipeline.hpp"

// A channel is the sink of its own pipeline.
class Channel : public LoopMember,
                protected ChannelSink,
                public std::enable_shared_from_this<Channel> {
 public:
  // Any thread. These enter the pipeline at its tail; from another thread they become a task.
  void write(const Message& message, const ChannelFuture& future = {});
  void set_readable(bool readable);
  void close(const ChannelFuture& future = {});
  // Closes at once. Output that is still pending is dropped, and its futures fail.
  void abort() final;

  EventLoop& loop() const { return loop_; }
  // The server channel that accepted this one.
  const std::shared_ptr<Channel>& parent() const { return parent_; }
  // False from the moment that it begins to close.
  bool is_open() const { return state_ == State::open; }

  // Its loop only, except that the pipeline is filled before the channel is opened.
  Pipeline& pipeline() { return pipeline_; }
  virtual int fd() const = 0;
  virtual std::size_t pending_bytes() const { return 0; }
  virtual bool is_writable() const { return false; }
  // Grows with every byte that is handed to the kernel.
  virtual std::uint64_t sent_bytes() const { return 0; }

 protected:
  enum class State { open, draining, closed };

  Channel(EventLoop& loop, std::shared_ptr<Channel> parent);

  State state() const { return state_; }
  void fire(Event event) { pipeline_.head().fire(event); }
  void fail(const ChannelError& error);
  static ChannelError closed_error();

  // Returns false if the channel was already closing. Either way `future` completes when it has.
  bool begin_draining(const ChannelFuture& future);
  // The transport stops all I/O, and calls released() once the kernel has let go of the channel.
  virtual void release() = 0;
  void released();
  // Closes the descriptor, and fires the events that come before `closed`.
  virtual void tear_down() = 0;

 private:
  void on_loop(const ChannelFuture& future, Task task);

  EventLoop& loop_;
  const std::shared_ptr<Channel> parent_;
  Pipeline pipeline_;
  std::atomic<State> state_ = State::open;
  std::vector<ChannelFuture> close_futures_;
  bool torn_down_ = false;
};
