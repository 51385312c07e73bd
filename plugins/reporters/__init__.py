"""Reporter plugins. They read `Results` and compute nothing."""
