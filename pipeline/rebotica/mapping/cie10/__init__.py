"""CIE-10-ES: the classification, and the coding of diagnoses and symptoms."""
