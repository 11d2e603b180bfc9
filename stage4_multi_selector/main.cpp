#include "selector_thread_group.hpp"

constexpr const char* lesson =
    "Stage 4: a selector per thread, so each client belongs to one thread and nothing races.\n"
    "A slow handler still stalls the clients that share its thread.";

int main(int argc, char** argv) {
  Options options;
  int threads = 3;
  const std::vector<Option> own_options{
      {"--threads N", "selector threads (3)", &threads, 1, 256},
  };
  return run_server(argc, argv, lesson, options, own_options, [&] {
    SelectorThreadGroup group(options, threads);
    announce(group.bind(Address(options.host, options.port)).text());
    wait_for_stop();
  });
}
