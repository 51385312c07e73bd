"""The data audit: leaks, duplicates, class shifts and likely label errors."""
