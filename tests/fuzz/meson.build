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

if has_libfuzzer
  fuzzer = custom_target(
    input: 'translate.c',
    output: 'fuzz-translate',
    depend_files: files('../../gpucore.h'),
    command: [
      clang,
      ['-std=c99', '-O1', '-gline-tables-only', '-DGPUCORE_BACKEND=CUDA', '-I' + meson.project_source_root()],
      ['-fsanitize=fuzzer,address,undefined', '-fno-sanitize-recover=all', '-fno-sanitize-coverage=trace-cmp'],
      ['@INPUT@', '-o', '@OUTPUT@'],
    ],
  )
  seeds = [meson.current_source_dir() / 'corpus', meson.current_source_dir() / '../conformance/kernels']
  test('fuzz-replay', within, args: ['host', fuzzer, '-runs=0', seeds], suite: 'fuzz', kwargs: test_defaults)
else
  test('fuzz-replay', within, args: ['missing', 'clang with libFuzzer'], suite: 'fuzz')
endif

# So that the usual compiler and clang-tidy read the harness too.
static_library('fuzz-harness', 'translate.c', dependencies: gpucore_dep, build_by_default: false)
