"""Tables in: reading, typing and encoding."""
