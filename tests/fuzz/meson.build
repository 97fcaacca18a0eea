# libFuzzer comes with clang, whichever compiler builds the rest. Tracing comparisons would halve its speed, and the
# dictionary holds the words that it would find.
clang = find_program('clang', required: false)
has_libfuzzer = false
if clang.found()
  runtime_folder = run_command(clang, '-print-runtime-dir', check: false).stdout().strip()
  foreach library : ['libclang_rt.fuzzer.a', 'libclang_rt.fuzzer-' + host_machine.cpu() + '.a']
    has_libfuzzer = has_libfuzzer or fs.is_file(runtime_folder / library)
  endforeach
endif

# name: [other sources, folders of seeds]
harnesses = {
  'translate': [[], ['corpus', '../conformance/kernels']],
  'tuning_file': [[], ['tuning_files']],
  'shapes': [files('../../bench/problem.c', '../../bench/shapes.c', '../../bench/support.c', '../../bench/table.c'), ['shape_lists']],
}
foreach name, recipe : harnesses
  if name == 'shapes' and not libcsv.found()
    test('fuzz-replay.shapes', within, args: ['missing', 'libcsv'], suite: 'fuzz')
    continue
  endif
  # So that the usual compiler and clang-tidy read the harness too.
  static_library('fuzz-harness-' + name, name + '.c', dependencies: gpucore_dep, build_by_default: false)
  if not has_libfuzzer
    test('fuzz-replay.' + name, within, args: ['missing', 'clang with libFuzzer'], suite: 'fuzz')
    continue
  endif
  fuzzer = custom_target(
    input: [name + '.c', recipe[0]],
    output: 'fuzz-' + name,
    build_by_default: true,
    depend_files: files('../../gpucore.h'),
    command: [
      cached_cc,
      clang,
      ['-std=c99', '-O1', '-gline-tables-only', '-DGPUCORE_BACKEND=CUDA', '-I' + meson.project_source_root()],
      name == 'shapes' ? ['-DGPUCORE_EXTERN', '-D_POSIX_C_SOURCE=200809L'] : [],
      ['-fsanitize=fuzzer,address,undefined', '-fno-sanitize-recover=all', '-fno-sanitize-coverage=trace-cmp'],
      ['@INPUT@', '-o', '@OUTPUT@', name == 'shapes' ? '-lcsv' : []],
    ],
  )
  seeds = []
  foreach folder : recipe[1]
    seeds += meson.current_source_dir() / folder
  endforeach
  test('fuzz-replay.' + name, within, args: ['host', fuzzer, '-runs=0', seeds], suite: 'fuzz', kwargs: test_defaults)
endforeach
