// --slow-ms and --work-us, for each message on its way to the application.
#pragma once

#include "../pipeline/pipeline.hpp"
#include "../plumbing/work.hpp"

class SimulatedWorkHandler final : public Handler {
 public:
  explicit SimulatedWorkHandler(const Options& options) : options_(options) {}

  void message_received(Context& context, const Message& message) override {
    simulate_work(options_, message.bytes().empty() ? '\0' : message.bytes().front());
    context.fire_message(message);
  }

 private:
  const Options& options_;
};
