name: CI

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 3 * * *"

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.event_name }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    runs-on: ubuntu-24.04
    # The tests know this release's drivers, and clang-format's output differs between versions.
    container: debian:12
    timeout-minutes: 120
    steps:
      - name: Install what the checkout and micromamba need
        run: apt-get update && apt-get install -y --no-install-recommends bzip2 ca-certificates curl git
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - name: Trust the checkout, which the runner's user owns
        run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      # The nightly run starts with no cache, and has the drivers optimise every kernel.
      - uses: actions/cache@v4
        if: github.event_name != 'schedule'
        with:
          path: |
            ~/.cache/ccache
            ~/.cache/gpucore-tests
            ~/.cache/mesa_shader_cache*
            ~/.cache/pocl
          key: caches-${{ github.sha }}
          restore-keys: caches-
      - run: .ci/run
        env:
          GPUCORE_TEST_OPTIMISED: ${{ github.event_name == 'schedule' && 1 || 0 }}
          GPUCORE_TEST_CARDS: ${{ github.event_name == 'schedule' && 'usual' || '' }}
      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: meson-logs
          path: build/meson-logs/

  macos:
    runs-on: macos-15
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: brew install molten-vk vulkan-loader
      - run: cmake -S tests/portable -B build -DCMAKE_BUILD_TYPE=Release
      - run: cmake --build build --parallel
      - name: Test on each backend
        run: |
          for device in opencl vulkan; do GPUCORE_DEVICE=$device ctest --test-dir build --verbose; done

  msvc:
    runs-on: windows-2022
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      # Without a driver, the tests that need a device are skipped.
      - uses: mamba-org/setup-micromamba@v2
        continue-on-error: true
        with:
          environment-name: vulkan
          create-args: -c conda-forge mesa-lavapipe libvulkan-loader
          init-shell: powershell
      # The loader ignores its variables in an administrator's process, which a runner's is.
      - name: Register lavapipe
        continue-on-error: true
        run: |
          $manifest = Get-ChildItem $env:CONDA_PREFIX -Recurse -Filter lvp_icd*.json | Select-Object -First 1
          reg add HKLM\SOFTWARE\Khronos\Vulkan\Drivers /v $manifest.FullName /t REG_DWORD /d 0 /f
      - run: cmake -S tests/portable -B build
      - run: cmake --build build --config Release --parallel
      - run: ctest --test-dir build --build-config Release --verbose
