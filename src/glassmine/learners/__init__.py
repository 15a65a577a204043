"""The methods. Each is a function from a training set and settings to a form."""
