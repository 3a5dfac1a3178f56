"""Tables as log-linear models with Gaussian priors. docs/method.md states the model."""
