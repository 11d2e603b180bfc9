// All that the rest of the program sees of the transports.
#pragma once

#include "../channel/channel_factory.hpp"

// A Reactor: the loop hears that a socket is ready, and performs the I/O itself.
std::unique_ptr<ChannelFactory> make_epoll_channel_factory(int workers);

// A Proactor: the kernel performs the I/O, and the loop hears that it has completed.
// Throws, with the cause, where io_uring cannot be had.
std::unique_ptr<ChannelFactory> make_uring_channel_factory(int workers);
