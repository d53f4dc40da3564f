"""The recognizers of release 1 and of the papers, which tag one word at a time."""
