# For a plain `dagster dev` in this checkout. `retro dev` keeps its instance in the project's .claude/retro instead.
storage:
  sqlite:
    base_dir: .dagster # without it, run history and the sensor's state vanish on exit
telemetry:
  enabled: false
nux:
  enabled: false
retention:
  sensor:
    purge_after_days:
      skipped: 7
      failure: 7
      success: 30
