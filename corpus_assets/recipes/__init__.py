"""The typed recipe, and the presets."""
