#include "server.hpp"

constexpr const char* lesson =
    "Boost.Asio: the same echo on a library's Proactor interface, for comparison.\n"
    "By default each thread runs its own io_context, which is stage 4's shape.";

int main(int argc, char** argv) {
  ServerOptions options;
  const std::vector<Option> own_options{
      {"--threads N", "I/O threads (one per CPU)", &options.threads, 1, 256},
      {"--shared-context", "all threads run one io_context", &options.shared_context},
      {"--coroutines", "sessions are C++20 coroutines", &options.coroutines},
  };
  return run_server(argc, argv, lesson, options, own_options, [&] { Server(options).run(); });
}
