"""The one language of conditions and rules that every method speaks."""
