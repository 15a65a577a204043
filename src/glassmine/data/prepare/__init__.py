"""Preparation: steps that users state, what is learnt from them, and the SQL expressions in both.

``steps`` are what a user asks for. ``population`` runs those that come before any fold is drawn.
``learning`` runs the rest on training rows and leaves ``transforms``, which a model keeps to score raw rows.
"""
