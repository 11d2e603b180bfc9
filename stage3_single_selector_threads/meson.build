name = 'stage3_single_selector_threads'
servers += executable(name, 'main.cpp', dependencies: threads,
  install: true, install_dir: home / name)
