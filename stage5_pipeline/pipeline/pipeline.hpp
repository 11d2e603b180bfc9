// A channel's handlers, in a list with the sink at its head:
//
//   socket -- sink <-> first handler <-> ... <-> last handler <-> tail
//             upstream: fire...  -->        <--  downstream: bind, write, set_readable, close
//
// A pipeline has no lock. Use it and its contexts only from a handler call or its channel's loop;
// any other thread goes through the Channel.
#pragma once

#include "handler.hpp"

class Channel;
class Pipeline;

// A handler's place in its pipeline. Events sent through it start at the handler's neighbour.
class Context {
 public:
  Context(Pipeline& pipeline, std::string name, Handler& handler)
      : pipeline_(pipeline), name_(std::move(name)), handler_(handler) {}

  void fire(Event event);
  void fire_message(const Message& message);
  void fire_exception(const ChannelError& error);

  void bind(const Address& address, const ChannelFuture& future = {});
  void write(const Message& message, const ChannelFuture& future = {});
  // Pauses add up: reading resumes when each false has been followed by a true.
  void set_readable(bool readable);
  // Sends what was written first.
  void close(const ChannelFuture& future = {});

  Pipeline& pipeline() const { return pipeline_; }
  Channel& channel() const;
  bool is_removed() const { return removed_; }

 private:
  friend class Pipeline;

  template <typename Call>
  void deliver(Context* Context::*direction, const ChannelFuture& future, Call call);
  void report_exception(const ChannelFuture& future);

  Pipeline& pipeline_;
  std::string name_;
  Handler& handler_;
  std::unique_ptr<Handler> owned_;  // the same handler; the two ends own none
  Context* previous_ = nullptr;
  Context* next_ = nullptr;
  bool removed_ = false;
};

class Pipeline {
 public:
  Pipeline(Channel& channel, ChannelSink& sink);
  Pipeline(const Pipeline&) = delete;

  // Names are unique within a pipeline. All of these may be called by a running handler.
  void add_first(const std::string& name, std::unique_ptr<Handler> handler);
  void add_last(const std::string& name, std::unique_ptr<Handler> handler);
  void add_after(const std::string& base, const std::string& name,
                 std::unique_ptr<Handler> handler);
  void remove(const std::string& name);

  // Upstream events enter at the head, and downstream events at the tail.
  Context& head() { return head_; }
  Context& tail() { return tail_; }

  // A removed handler may still be running. Its owner calls this when no handler is.
  void destroy_removed_handlers();

 private:
  friend class Context;

  Context* find(const std::string& name) const;
  Context& get(const std::string& name) const;
  void insert_after(Context& previous, const std::string& name, std::unique_ptr<Handler> handler);

  Channel& channel_;
  Context head_;
  Context tail_;
  std::vector<std::unique_ptr<Context>> contexts_;
  bool has_removed_ = false;
  bool reporting_ = false;  // an exception event is under way
};

inline Channel& Context::channel() const { return pipeline_.channel_; }

// Fills the pipeline of each new channel.
using PipelineFactory = std::function<void(Pipeline&)>;
