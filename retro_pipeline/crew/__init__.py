"""The post-mortem of one claude-crew run."""
