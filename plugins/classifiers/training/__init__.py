"""What the models that train from scratch share: targets, stopping and saved state."""
