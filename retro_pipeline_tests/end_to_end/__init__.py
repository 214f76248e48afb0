"""Tests of the whole product, which belong to no one package."""
