"""The studio: a ``TreeBuilder`` served to a browser on this machine."""
