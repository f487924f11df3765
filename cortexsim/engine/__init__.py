"""Neurons, the scheduler that steps them, the two backends and decorrelation."""
