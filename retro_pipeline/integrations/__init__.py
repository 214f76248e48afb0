"""What plugs into the pipeline for other tools. Nothing below this package knows of it."""
