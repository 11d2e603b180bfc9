// One accepted connection: its output queue, backpressure and orderly close. It never touches the
// network itself, and does not know whether its transport hears of readiness or of completion.
#pragma once

#include <list>

#include "buffer.hpp"
#include "channel.hpp"

struct ChildOptions {
  bool tcp_no_delay = true;
  // Reading pauses while more than the high mark is pending, until that is down to the low mark.
  std::size_t high_water_mark = 64 * 1024;
  std::size_t low_water_mark = 32 * 1024;
};

class SocketChannel : public Channel {
 public:
  // How long a closing channel waits for the peer to close in turn.
  static constexpr std::chrono::seconds linger{1};

  // On its worker: starts the channel's life.
  void open(const ChildOptions& options);

  int fd() const final { return fd_; }
  std::size_t pending_bytes() const final { return sending_.size() + queued_.size(); }
  bool is_writable() const final { return writable_; }
  std::uint64_t sent_bytes() const final { return sent_bytes_; }

 protected:
  SocketChannel(EventLoop& worker, std::shared_ptr<Channel> parent, Descriptor socket);

  // What a transport does, besides release().
  virtual void start_sending() = 0;  // what output() holds, unless it is doing so already
  virtual void reading_changed() = 0;

  // What it asks. The bytes of output() stay where they are until sent() has covered them.
  bool wants_input() const;
  std::string_view output();

  // What it reports.
  void received(std::string_view bytes);
  void end_of_input();
  void sent(std::size_t count);
  void failed(const char* call, int error);

 private:
  struct AwaitedWrite {
    std::uint64_t end;  // the value of sent_bytes_ that completes it
    ChannelFuture future;
  };

  void write_requested(Context&, const Message& message, const ChannelFuture& future) final;
  void set_readable_requested(Context&, bool readable) final;
  void close_requested(Context&, const ChannelFuture& future) final;
  void wind_down() final;
  void tear_down() final;

  void flush_soon();
  void flush();
  void set_writable(bool writable);
  void end_messages();
  void finish_draining();

  Descriptor socket_;
  const int fd_;  // still names the channel in a log once the socket is closed
  ChildOptions options_;
  Buffer queued_;   // writes are appended here...
  Buffer sending_;  // ...and move here when the transport is ready for more
  std::uint64_t sent_bytes_ = 0;
  std::list<AwaitedWrite> awaited_;
  std::optional<Timers::Id> linger_timer_;
  int pauses_ = 0;
  bool writable_ = true;
  bool flush_coming_ = false;
  bool messages_ended_ = false;  // input_closed has been fired
  bool peer_finished_ = false;
};
