name = 'stage2_write_handler'
servers += executable(name, 'main.cpp', dependencies: threads,
  install: true, install_dir: home / name)
