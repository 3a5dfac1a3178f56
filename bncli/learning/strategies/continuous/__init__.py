"""The strategies for data with continuous variables: one search, and best fit."""
