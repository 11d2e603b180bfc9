#include "event_loop.hpp"

#include "survive.hpp"

using namespace std::chrono_literals;

void EventLoop::start(const std::string& name) {
  thread_ = std::thread(&EventLoop::run, this, name);
}

void EventLoop::run(const std::string& name) {
  name_this_thread(name);
  current = this;
  prepare_thread();
  while (!shutting_down_ || !members_.empty()) {
    // The pause keeps a fault that comes back on every turn from spinning.
    if (!survive([this] { turn(); })) std::this_thread::sleep_for(10ms);
  }
  {
    const std::lock_guard lock(mutex_);
    ended_ = true;
  }
  run_tasks();
}

void EventLoop::turn() {
  process_io(has_tasks_ ? 0 : timers_.milliseconds_to_next());
  timers_.run_due();
  if (has_tasks_) run_tasks();
}

bool EventLoop::post(Task task) {
  {
    const std::lock_guard lock(mutex_);
    if (ended_) return false;
    tasks_.push_back(std::move(task));
  }
  // Only whoever raises the flag wakes the loop, so a burst of tasks costs one system call.
  if (!has_tasks_.exchange(true) && !in_loop()) ::eventfd_write(wakeup_fd(), 1);
  return true;
}

// Tasks that these tasks post wait for the next turn, so that I/O is never starved.
void EventLoop::run_tasks() {
  has_tasks_ = false;  // first: a task that misses this batch then raises the flag again
  std::vector<Task> batch;
  {
    const std::lock_guard lock(mutex_);
    batch.swap(tasks_);
  }
  for (Task& task : batch) survive(std::move(task));
}

void EventLoop::attach(const std::shared_ptr<LoopMember>& member) {
  members_.emplace(member.get(), member);
}

// Members leave in a task of their own, never during this walk.
void EventLoop::for_each_member(void (LoopMember::*action)()) {
  for (const auto& member : members_) (member.first->*action)();
}

void EventLoop::begin_shutdown() {
  post([this] {
    shutting_down_ = true;
    for_each_member(&LoopMember::wind_down);
    timers_.schedule(shutdown_grace, [this] { for_each_member(&LoopMember::abort); });
  });
}

void EventLoop::join() {
  if (thread_.joinable()) thread_.join();
}
