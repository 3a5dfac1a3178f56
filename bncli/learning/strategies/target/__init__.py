"""Learning a joint network whose budget is spent on predicting one variable."""
