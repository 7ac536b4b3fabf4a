"""The filter stage: signals, edits, and the verdicts that rules draw from them."""
