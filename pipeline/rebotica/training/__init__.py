"""One training loop for all recognizers, distillation, the matcher and export."""
