"""Handnet: a recurrent sentiment network whose weights are written, not trained."""
