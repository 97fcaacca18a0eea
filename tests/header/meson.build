test(
  'header',
  within,
  args: ['host', python.full_path(), files('compiles.py'), vendor_include_options],
  suite: 'header',
  kwargs: long_test,
)
