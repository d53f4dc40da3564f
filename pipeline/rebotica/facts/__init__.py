"""What a note says of each mention: its section, role and status, and its dose or result."""
