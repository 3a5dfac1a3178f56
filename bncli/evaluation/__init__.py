"""How well a model predicts rows: their likelihood, and the scores of one target."""
