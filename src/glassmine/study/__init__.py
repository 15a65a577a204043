"""The main job: compare methods, choose a model and find nuggets."""
