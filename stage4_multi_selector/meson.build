name = 'stage4_multi_selector'
servers += executable(name, 'main.cpp', dependencies: threads,
  install: true, install_dir: home / name)
