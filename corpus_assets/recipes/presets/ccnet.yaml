# Wenzek et al. 2019, "CCNet: Extracting High Quality Monolingual Datasets from Web Crawl Data".
# It needs clean text in each language: name its sources in perplexity_sources.
extends: keep-all
filter:
  min_characters: 300
  min_language_score: 0.5
  perplexity_buckets: [head, middle]
dedup:
  lines: true
  line_keys: ccnet
  keep_first_copy: false
