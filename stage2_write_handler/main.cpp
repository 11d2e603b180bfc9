#include "server.hpp"

constexpr const char* lesson =
    "Stage 2: a write handler sends only when the selector says that there is room.\n"
    "There is still one thread, so a slow handler stalls everyone.";

int main(int argc, char** argv) {
  ServerOptions options;
  const std::vector<Option> own_options{
      {"--close-after-reply", "hang up after one reply", &options.close_after_reply},
  };
  return run_server(argc, argv, lesson, options, own_options, [&] { Server(options).run(); });
}
