telemetry:
  enabled: false

# Runs side by side share the cores between them.
concurrency:
  runs:
    max_concurrent_runs: 2

# Capturing a step's output would hide its progress bars, and all that it logs is in the event log.
compute_logs:
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager
