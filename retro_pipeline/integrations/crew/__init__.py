"""claude-crew: reads its work folders, explains its runs and drafts proposals from them."""
