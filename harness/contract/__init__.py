"""What a plugin sees: datasets, classifiers, metrics, options, labels and tasks."""
