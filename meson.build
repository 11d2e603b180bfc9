project('reactor-lab', 'cpp',
  version: '1.0.0',
  meson_version: '>=0.61',
  default_options: ['cpp_std=c++20', 'optimization=2', 'debug=false', 'warning_level=3'])

cpp = meson.get_compiler('cpp')
add_project_arguments('-Wshadow', '-Wconversion', '-Wno-missing-field-initializers', language: 'cpp')
threads = dependency('threads')
liburing = dependency('liburing', version: '>=2.3', required: get_option('uring'))

# An installation mirrors the build directory here, so the tool finds its programs in either.
home = get_option('libexecdir') / 'reactor-lab'

# Parsing the standard headers once per target, not once per file, makes a first build several
# times faster. Names in anonymous namespaces must therefore differ within a target.
unity = ['unity=on', 'unity_size=100']

servers = []
subdir('stage1_single_thread')
subdir('stage2_write_handler')
subdir('stage3_single_selector_threads')
subdir('stage4_multi_selector')
subdir('stage5_pipeline')
subdir('compare_asio')
subdir('tests')

reactor_lab = executable('reactor-lab', tool_main, dependencies: tool, override_options: at_once,
  install: true, install_dir: home)
