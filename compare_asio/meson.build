name = 'compare_asio'
boost = dependency('boost', version: '>=1.74', include_type: 'system', required: false)
if not boost.found()
  message('Skipping the Asio servers: Boost 1.74 or later is not installed')
  subdir_done()
endif

servers += executable(name, 'main.cpp', dependencies: [threads, boost],
  install: true, install_dir: home / name)

if liburing.found() and boost.version().version_compare('>=1.78')
  servers += executable(name + '_uring', 'main.cpp', dependencies: [threads, boost, liburing],
    cpp_args: ['-DBOOST_ASIO_HAS_IO_URING', '-DBOOST_ASIO_DISABLE_EPOLL'],
    install: true, install_dir: home / name)
else
  message('Skipping asio-uring: it needs liburing, and Boost 1.78 or later')
endif
