"""What learners return: immutable data that predicts and explains."""
