"""Fitting and predicting: the only costly work, and so all that is cached and distributed."""
