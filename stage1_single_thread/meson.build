name = 'stage1_single_thread'
servers += executable(name, 'main.cpp', dependencies: threads,
  install: true, install_dir: home / name)
