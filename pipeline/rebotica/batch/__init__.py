"""Running a pipeline over an archive: sources, workers, resuming."""
