"""The network within a budget that predicts held-out rows best. docs/method.md has the method."""
