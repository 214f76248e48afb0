"""The steps that join sources, analysis and store. Each is one Dagster asset, and none knows Dagster."""
