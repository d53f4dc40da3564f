"""What a model learns from corrected notes, kept as examples that are laid over its results."""
