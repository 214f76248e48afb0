"""claude-crew's work folders. A model writes them, so what cannot be read is named, and costs only itself."""
