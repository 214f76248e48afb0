"""Derives checks from the words of rules, with no model.

A sentence is reduced to clauses in which each command, option, path and piece of code is a placeholder. A clause yields
a check only if the grammar of one shape accounts for all of it, so a qualifier that is not understood means no check.
"""

from retro_pipeline.rules.derivation.statements import Context, derive_check

__all__ = ["Context", "derive_check"]
