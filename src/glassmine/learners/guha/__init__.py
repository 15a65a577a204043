"""GUHA and association rules: every rule of a stated form that the data bears out."""
