"""The hooks that refuse a call or an ending, or give a reminder, for the rules that a person chose to enforce."""
