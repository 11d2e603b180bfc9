// The loop that the boss and every worker run: I/O, then timers, then tasks, for ever.
// Netty calls it AbstractNioSelector. A transport supplies the I/O.
#pragma once

#include <sys/eventfd.h>

#include <atomic>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <unordered_map>
#include <vector>

#include "../plumbing/descriptor.hpp"
#include "timers.hpp"

// What a loop needs to know about a channel in order to shut down.
class LoopMember {
 public:
  virtual ~LoopMember() = default;
  virtual void wind_down() = 0;  // finish what was begun, then close
  virtual void abort() = 0;      // close now
};

class EventLoop {
 public:
  // How long members get to wind down before they are aborted.
  static constexpr std::chrono::milliseconds shutdown_grace{300};

  virtual ~EventLoop() = default;

  // For the loop's owner.
  void start(const std::string& name);
  void begin_shutdown();
  void join();

  // Any thread. Returns false, and drops the task, once the loop has ended.
  bool post(Task task);
  bool in_loop() const { return current == this; }
  static bool on_any_loop() { return current != nullptr; }

  // The loop's own thread. A member is kept alive from attach to detach.
  Timers& timers() { return timers_; }
  void attach(const std::shared_ptr<LoopMember>& member);
  void detach(LoopMember* member) { members_.erase(member); }

 protected:
  virtual void prepare_thread() {}
  // Sleeps for up to `timeout_ms` (-1: no limit), then handles what has happened. A readable
  // wakeup_fd() must end the sleep, and be read.
  virtual void process_io(int timeout_ms) = 0;
  int wakeup_fd() const { return wakeup_.fd(); }
  void turn();

  static inline thread_local const EventLoop* current = nullptr;

 private:
  void run(const std::string& name);
  void run_tasks();
  void for_each_member(void (LoopMember::*action)());

  Descriptor wakeup_{checked(::eventfd(0, EFD_CLOEXEC), "eventfd")};
  std::mutex mutex_;  // guards the next two
  std::vector<Task> tasks_;
  bool ended_ = false;
  std::atomic<bool> has_tasks_ = false;

  Timers timers_;
  std::unordered_map<LoopMember*, std::shared_ptr<LoopMember>> members_;
  bool shutting_down_ = false;
  std::thread thread_;
};
