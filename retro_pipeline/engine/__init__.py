"""Runs steps: what each declares, how far it has come, and what the steps of one run share."""
