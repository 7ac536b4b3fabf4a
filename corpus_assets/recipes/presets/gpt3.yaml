# Brown et al. 2020, "Language Models are Few-Shot Learners".
# It needs curated text: name its sources in quality_sources.
extends: keep-all
filter:
  pareto_alpha: 9
dedup:
  exact: true
  threshold: 0.8
  scope: source
decontaminate:
  min_overlap: 0
