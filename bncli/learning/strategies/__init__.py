"""The ways from a prepared problem to a model. None imports the pipeline."""
