"""One module for each kind of proposal: from a finding to its draft."""
