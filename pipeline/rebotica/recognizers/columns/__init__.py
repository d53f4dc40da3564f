"""The column tagger: one network with a column of tags for each group of labels, so that mentions can overlap."""
