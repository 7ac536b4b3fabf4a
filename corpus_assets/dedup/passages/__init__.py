"""Cutting repeated lines, sentence spans and substrings.

`removal` leads: it divides the corpus into `parts`, has `search` find the `windows` that repeat, and has `cutting`
take them out and `record` store what was cut. The search fingerprints windows (`prose`, or `anchors` and then
`substrings`) and hands them to `grouping`.
"""
