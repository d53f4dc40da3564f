"""Training a column tagger. All text is one stream of arrays, so that an epoch is drawn without a loop over words."""
