"""Assets, checks, the sensor and the schedule. The only package that knows Dagster."""
