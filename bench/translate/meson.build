executable('gpucore-bench-translate', 'main.c', 'sources.c', c_args: '-DGPUCORE_BACKEND=CUDA', dependencies: gpucore_dep)
