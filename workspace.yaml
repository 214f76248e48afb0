load_from:
  - python_module:
      module_name: retro_pipeline.definitions
      location_name: retro_pipeline
