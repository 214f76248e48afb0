"""Learns preferences from what users say."""
