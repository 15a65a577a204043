"""Pictures of forms and results."""
