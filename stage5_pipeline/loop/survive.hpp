#pragma once

#include <exception>

#include "../plumbing/log.hpp"

// Runs `action`, and logs whatever it throws: one failure must not take a thread down, and all
// its other clients with it. Returns whether it succeeded.
template <typename Action>
bool survive(Action action) {  // NOLINT(performance-unnecessary-value-param): a task ends here
  try {
    action();
    return true;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "[%s] carrying on after: %s\n", thread_name.c_str(), error.what());
  } catch (...) {
    std::fprintf(stderr, "[%s] carrying on after an unknown exception\n", thread_name.c_str());
  }
  return false;
}
