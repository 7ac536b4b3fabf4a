"""Experiments: their recorded recipes, and the stages that turn a recipe into results."""
