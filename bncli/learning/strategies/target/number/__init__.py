"""A continuous target: hybrid networks whose budget is spent on predicting one number."""
