"""Text features, written once for every model that counts words or characters."""
