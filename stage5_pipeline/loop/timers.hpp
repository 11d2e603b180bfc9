// Tasks that wait for a time. No thread is needed: the nearest one bounds the loop's next wait.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <functional>
#include <map>

using Task = std::function<void()>;

// Belongs to one event loop, and is used on its thread only.
class Timers {
 public:
  using Clock = std::chrono::steady_clock;
  using Id = std::pair<Clock::time_point, std::uint64_t>;  // never reused, so never stale

  Id schedule(Clock::duration delay, Task task) {
    const Id id{Clock::now() + delay, ++count_};
    waiting_.emplace(id, std::move(task));
    return id;
  }

  // Harmless if the timer has already run.
  void cancel(const Id& id) { waiting_.erase(id); }

  // -1 if there is no timer. Rounded up, or the loop would spin through the last millisecond.
  int milliseconds_to_next() const {
    if (waiting_.empty()) return -1;
    const auto left = waiting_.begin()->first.first - Clock::now();
    return std::max(0,
                    static_cast<int>(std::chrono::ceil<std::chrono::milliseconds>(left).count()));
  }

  void run_due() {
    if (waiting_.empty()) return;
    const Clock::time_point now = Clock::now();
    while (!waiting_.empty() && waiting_.begin()->first.first <= now)
      waiting_.extract(waiting_.begin()).mapped()();
  }

 private:
  std::map<Id, Task> waiting_;
  std::uint64_t count_ = 0;
};
