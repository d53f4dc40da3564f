"""Building the parts that map concepts and words to other code systems."""
