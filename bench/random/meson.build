curand = cc.find_library('curand', dirs: cuda_library_dirs, required: false)
if 'cudart' in peers and curand.found() and cc.has_header('curand.h', dependencies: cuda_headers)
  cudart = peers['cudart'].partial_dependency(compile_args: true, links: true, link_args: true)
  foreach ending, flavour : model_flavours
    executable('against_curand' + ending, 'against_curand.c', dependencies: [model_support, flavour, curand, cudart])
  endforeach
endif
