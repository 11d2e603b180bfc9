#include "pipeline.hpp"

namespace {

// Decides what happens to an upstream event that no handler kept.
class Tail final : public Handler {
  void handle_upstream(Context& context, Event event) override {
    if (event == Event::input_closed || event == Event::idle) context.close();
  }

  void message_received(Context&, const Message& message) override {
    throw std::logic_error(std::string("no handler took a message of type ") + message.type_name());
  }

  void exception_caught(Context& context, const ChannelError& error) override {
    if (error.cause != ChannelError::Cause::socket)  // peers come and go; that is no news
      std::fprintf(stderr, "[%s] closing a channel: %s\n", thread_name.c_str(), error.what());
    context.close();
  }
};

Tail the_tail;

std::string describe_current_exception() {
  try {
    throw;
  } catch (const std::exception& error) {
    return error.what();
  } catch (...) {
    return "an unknown exception";
  }
}

}  // namespace

// Calls the nearest handler in one direction. What it throws becomes an exception event.
template <typename Call>
void Context::deliver(Context* Context::*direction, const ChannelFuture& future, Call call) {
  Context* target = this->*direction;
  while (target->removed_) target = target->*direction;
  try {
    call(target->handler_, *target);
  } catch (...) {
    target->report_exception(future);
  }
}

void Context::report_exception(const ChannelFuture& future) {
  const ChannelError error(ChannelError::Cause::handler,
                           "handler '" + name_ + "': " + describe_current_exception());
  future.fail(error);
  if (std::exchange(pipeline_.reporting_, true)) {
    // Handling the first exception has failed too. Going round again could go on for ever.
    std::fprintf(stderr, "[%s] closing a channel: %s\n", thread_name.c_str(), error.what());
    pipeline_.head_.handler_.close_requested(pipeline_.head_, {});
    return;
  }
  pipeline_.head_.fire_exception(error);
  pipeline_.reporting_ = false;
}

void Context::fire(Event event) {
  deliver(&Context::next_, {}, [&](Handler& to, Context& at) { to.handle_upstream(at, event); });
}

void Context::fire_message(const Message& message) {
  deliver(&Context::next_, {}, [&](Handler& to, Context& at) { to.message_received(at, message); });
}

void Context::fire_exception(const ChannelError& error) {
  deliver(&Context::next_, {}, [&](Handler& to, Context& at) { to.exception_caught(at, error); });
}

void Context::bind(const Address& address, const ChannelFuture& future) {
  deliver(&Context::previous_, future,
          [&](Handler& to, Context& at) { to.bind_requested(at, address, future); });
}

void Context::write(const Message& message, const ChannelFuture& future) {
  deliver(&Context::previous_, future,
          [&](Handler& to, Context& at) { to.write_requested(at, message, future); });
}

void Context::set_readable(bool readable) {
  deliver(&Context::previous_, {},
          [&](Handler& to, Context& at) { to.set_readable_requested(at, readable); });
}

void Context::close(const ChannelFuture& future) {
  deliver(&Context::previous_, future,
          [&](Handler& to, Context& at) { to.close_requested(at, future); });
}

Pipeline::Pipeline(Channel& channel, ChannelSink& sink)
    : channel_(channel), head_(*this, "sink", sink), tail_(*this, "tail", the_tail) {
  head_.next_ = &tail_;
  tail_.previous_ = &head_;
}

void Pipeline::add_first(const std::string& name, std::unique_ptr<Handler> handler) {
  insert_after(head_, name, std::move(handler));
}

void Pipeline::add_last(const std::string& name, std::unique_ptr<Handler> handler) {
  insert_after(*tail_.previous_, name, std::move(handler));
}

void Pipeline::add_after(const std::string& base, const std::string& name,
                         std::unique_ptr<Handler> handler) {
  insert_after(get(base), name, std::move(handler));
}

void Pipeline::insert_after(Context& previous, const std::string& name,
                            std::unique_ptr<Handler> handler) {
  if (find(name) != nullptr) throw std::logic_error("there is already a handler named " + name);
  Context& added = *contexts_.emplace_back(std::make_unique<Context>(*this, name, *handler));
  added.owned_ = std::move(handler);
  added.previous_ = &previous;
  added.next_ = previous.next_;
  added.next_->previous_ = &added;
  previous.next_ = &added;
  added.handler_.after_add(added);
}

// The context keeps its own links, so that an event which is inside it can still travel on.
void Pipeline::remove(const std::string& name) {
  Context& leaving = get(name);
  leaving.previous_->next_ = leaving.next_;
  leaving.next_->previous_ = leaving.previous_;
  leaving.removed_ = has_removed_ = true;
  leaving.handler_.after_remove(leaving);
}

void Pipeline::destroy_removed_handlers() {
  if (std::exchange(has_removed_, false))
    std::erase_if(contexts_, [](const auto& context) { return context->removed_; });
}

Context* Pipeline::find(const std::string& name) const {
  for (const auto& context : contexts_)
    if (!context->removed_ && context->name_ == name) return context.get();
  return nullptr;
}

Context& Pipeline::get(const std::string& name) const {
  Context* context = find(name);
  if (context == nullptr) throw std::logic_error("there is no handler named " + name);
  return *context;
}
