"""The built-in plugins: a folder per hook."""
