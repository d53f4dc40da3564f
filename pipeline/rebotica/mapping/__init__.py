"""What follows from a mention and its concept: its CIE-10 code, a broader concept, its LOINC code."""
