gtest = dependency('gtest', main: true, required: false)
if not gtest.found()
  message('Skipping the tests: GoogleTest is not installed')
  subdir_done()
endif

test_args = [source_root, sanitizer_args]

server_tests = executable('server_tests',
  'broken_servers_test.cpp',
  'check_test.cpp',
  'compare_test.cpp',
  'contract_test.cpp',
  'course_test.cpp',
  'docs_test.cpp',
  'layout_test.cpp',
  'matrix_test.cpp',
  'trace_test.cpp',
  cpp_args: test_args, dependencies: [gtest, tool],
  build_by_default: false, override_options: unity + at_once)

stage5_tests = executable('stage5_tests', stage5_test_sources,
  cpp_args: test_args, dependencies: [gtest, harness, liburing], link_with: framework,
  build_by_default: false, override_options: unity + at_once)

programs = all_servers + fixtures + [reactor_lab, keeper, recorder, bare_epoll]
alias_target('tests', server_tests, stage5_tests, programs)

# GoogleTest deals its tests out to shards, which Meson runs side by side.
foreach suite : [['servers', server_tests, 12], ['stage5', stage5_tests, 2]]
  foreach shard : range(suite[2])
    test('part @0@'.format(shard + 1), suite[1], suite: suite[0], depends: programs, timeout: 900,
      env: {'GTEST_TOTAL_SHARDS': suite[2].to_string(), 'GTEST_SHARD_INDEX': shard.to_string()})
  endforeach
endforeach
