trainable_network = declare_dependency(
  link_with: static_library('network', 'network.c', dependencies: model_support),
  dependencies: model_support,
)
foreach ending, flavour : model_flavours
  models += {'digits' + ending: executable('digits' + ending, 'main.c', dependencies: [trainable_network, flavour])}
endforeach
