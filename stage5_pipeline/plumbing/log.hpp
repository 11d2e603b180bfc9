// What a server prints: one line on stdout at the start, and --verbose lines on stderr.
#pragma once

#include <pthread.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <string>

inline bool verbose = false;  // set before any thread starts
inline thread_local std::string thread_name = "thread-" + std::to_string(::gettid());

// The name also shows in `top -H`, in a debugger and in a trace.
inline void name_this_thread(const std::string& name) {
  thread_name = name;
  ::pthread_setname_np(::pthread_self(), name.c_str());
}

inline void announce(const std::string& address) {
  std::printf("listening on %s\n", address.c_str());
  std::fflush(stdout);
}

// `bytes` is what recv or send returned, so -1 is a failed call. errno is left as it was.
inline void log_handler(const char* handler, int fd, long bytes = 0) {
  if (!verbose) return;
  const int error = errno;
  std::fprintf(stderr, "[%s] %s handler: fd %d, %ld bytes\n", thread_name.c_str(), handler, fd,
               bytes);
  errno = error;
}
