"""The figures: batches, and for each batch its trends, drift, application rate, patterns and alerts."""
