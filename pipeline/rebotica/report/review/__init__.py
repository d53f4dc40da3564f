"""The page's server, which writes a reviewer's decisions into the run's brat files."""
