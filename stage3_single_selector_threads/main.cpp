#include "server.hpp"

constexpr const char* lesson =
    "Stage 3: one selector, and a new thread for every read and write handler.\n"
    "It is racy on purpose, and duplicates or loses bytes unless given --cancel-key.";

int main(int argc, char** argv) {
  ServerOptions options;
  const std::vector<Option> own_options{
      {"--close-after-reply", "hang up after one reply", &options.close_after_reply},
      {"--cancel-key", "the fix: unregister a socket while it is handled", &options.cancel_key},
      {"--race-window-ms N", "pause for N ms before each send (0)", &options.race_window_ms},
      {"--max-threads N", "most handler threads at once (64)", &options.max_threads, 1, 4096},
  };
  return run_server(argc, argv, lesson, options, own_options, [&] { Server(options).run(); });
}
