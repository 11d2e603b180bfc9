// Stands in for application logic: --work-us computes, and --slow-ms blocks as a database would.
#pragma once

#include <chrono>
#include <ctime>

#include "options.hpp"
#include "stop.hpp"

inline std::chrono::nanoseconds thread_cpu_time() {
  timespec now{};
  ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec);
}

inline void simulate_work(const Options& options, char first_byte) {
  if (first_byte == '!') sleep_unless_stopped(options.slow_ms);
  if (options.work_us == 0) return;
  const auto end = thread_cpu_time() + std::chrono::microseconds(options.work_us);
  while (thread_cpu_time() < end && !stop_requested) continue;
}
