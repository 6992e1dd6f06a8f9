"""Train variants on the same seeds, and say which differences are more than noise."""
