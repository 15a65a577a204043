"""Models as SQL, PMML and plain Python.

Each form is lowered once, to the small language of ``expression``; a writer per target renders that.
"""
