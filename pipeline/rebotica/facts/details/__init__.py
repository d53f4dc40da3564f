"""A mention's details: a medication's dose and schedule, a test's result, and the time of either."""
