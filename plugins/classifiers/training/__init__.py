"""What the models that train share: targets, batches, early stopping and saved state."""
