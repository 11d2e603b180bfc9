#include "offload.hpp"

// One channel's traffic with the executor. It crosses in batches: all that one turn of the worker
// brought goes over in one task, and all that the handlers answer comes back in one.
class OffloadHandler::Lane final : public ChannelSink, public std::enable_shared_from_this<Lane> {
 public:
  using Step = std::function<void(Context&)>;  // an event, waiting to be sent through a context
  using Batch = std::vector<Step>;

  Lane(OrderedExecutor& executor, Context& outer, const PipelineFactory& application)
      : executor_(executor), channel_(outer.channel()), outer_(&outer), inner_(channel_, *this) {
    application(inner_);
  }

  // On the worker.
  void add(Step event, std::size_t size) {
    constexpr std::size_t overhead = 128;  // so that empty messages count too
    if (events_.empty())
      channel_.loop().post(
          [self = shared_from_this(), keep_alive = hold_channel()] { self->submit(); });
    events_.push_back(std::move(event));
    batch_bytes_ += size + overhead;
    waiting_bytes_ += size + overhead;
    update_pause();
  }

  // Answers that are still on their way enter the outer pipeline at its tail.
  void disconnect() { outer_ = &channel_.pipeline().tail(); }

 private:
  std::shared_ptr<Channel> hold_channel() const { return channel_.shared_from_this(); }

  void submit() {
    executor_.submit(this, [self = shared_from_this(), keep_alive = hold_channel(),
                            events = std::exchange(events_, {}),
                            bytes = std::exchange(batch_bytes_, 0)] { self->run(events, bytes); });
  }

  // On the executor, as are the three sink calls.
  void run(const Batch& events, std::size_t bytes) {
    for (const Step& event : events) event(inner_.head());
    inner_.destroy_removed_handlers();
    channel_.loop().post([self = shared_from_this(), keep_alive = hold_channel(),
                          answers = std::exchange(answers_, {}),
                          bytes] { self->finish(answers, bytes); });
  }

  void write_requested(Context&, const Message& message, const ChannelFuture& future) override {
    answers_.emplace_back(
        [kept = KeptMessage(message), future](Context& at) { at.write(kept.get(), future); });
  }

  void set_readable_requested(Context&, bool readable) override { channel_.set_readable(readable); }

  void close_requested(Context&, const ChannelFuture& future) override {
    answers_.emplace_back([future](Context& at) { at.close(future); });
  }

  // On the worker again.
  void finish(const Batch& answers, std::size_t bytes) {
    for (const Step& answer : answers) answer(*outer_);
    waiting_bytes_ -= bytes;
    update_pause();
  }

  void update_pause() {
    const bool full = waiting_bytes_ > most_waiting_bytes;
    if (std::exchange(paused_, full) != full) outer_->set_readable(!full);
  }

  OrderedExecutor& executor_;
  Channel& channel_;

  // The worker's.
  Context* outer_;
  Batch events_;
  std::size_t batch_bytes_ = 0;
  std::size_t waiting_bytes_ = 0;
  bool paused_ = false;

  // The executor's.
  Pipeline inner_;
  Batch answers_;
};

void OffloadHandler::after_add(Context& context) {
  lane_ = std::make_shared<Lane>(executor_, context, application_);
}

void OffloadHandler::after_remove(Context&) { lane_->disconnect(); }

void OffloadHandler::handle_upstream(Context&, Event event) {
  lane_->add([event](Context& at) { at.fire(event); }, 0);
}

void OffloadHandler::message_received(Context&, const Message& message) {
  lane_->add([kept = KeptMessage(message)](Context& at) { at.fire_message(kept.get()); },
             message.bytes().size());
}

void OffloadHandler::exception_caught(Context&, const ChannelError& error) {
  lane_->add([error](Context& at) { at.fire_exception(error); }, 0);
}
