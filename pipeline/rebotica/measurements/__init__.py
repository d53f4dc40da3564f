"""What is measured and is no substance, and the units, plausible values and LOINC codes of all tests."""
