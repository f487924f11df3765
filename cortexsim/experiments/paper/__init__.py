"""The experiments and the claims of Santana et al. (2016)."""
