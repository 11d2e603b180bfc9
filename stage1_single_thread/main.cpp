#include "server.hpp"

constexpr const char* lesson =
    "Stage 1: one thread and one selector serve every client.\n"
    "The read handler writes back in a loop, so a client that does not read stalls everyone.";

int main(int argc, char** argv) {
  Options options;
  const std::vector<Option> own_options;
  return run_server(argc, argv, lesson, options, own_options, [&] { Server(options).run(); });
}
