"""From findings to drafts, and from drafts to the few proposals that deserve a decision."""
