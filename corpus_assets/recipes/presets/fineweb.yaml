# Penedo et al. 2024, "The FineWeb Datasets", and examples/fineweb.py in datatrove.
# FineWeb also drops pages by URL: name your lists in blocked_domains and blocked_urls.
extends: gopher
filter:
  min_language_score: 0.65
  # C4's rules, without the end-mark test
  max_line_word_length: 1000
  remove_citations: true
  min_line_words: 3
  drop_javascript_lines: true
  drop_policy_lines: true
  ban_lorem_ipsum: true
  ban_curly_bracket: true
  min_sentences: 5
  # FineWeb's own, on the edited text
  min_punctuated_line_ratio: 0.12
  max_short_line_ratio: 0.67
  max_edited_duplicate_char_ratio: 0.01
  max_newline_ratio: 0.3
  redact: [email, ip]
dedup:
  threshold: 0.75
  shingle_size: 5
  bands: 14
  rows_per_band: 8
  scope: snapshot
