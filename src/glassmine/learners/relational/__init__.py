"""Inductive logic programming: Horn clauses learnt from several tables."""
