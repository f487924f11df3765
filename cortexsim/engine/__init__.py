"""Neurons, what they see, how they compete, and the scheduler that steps them."""
