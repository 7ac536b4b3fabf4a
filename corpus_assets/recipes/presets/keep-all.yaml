# No rule, no edit and no dedup. Only blank documents go.
filter:
  languages: null
  max_mojibake_ratio: null
  min_words: null
  max_symbol_ratio: null
  max_caps_ratio: null
  max_duplicate_line_ratio: null
  max_duplicate_paragraph_ratio: null
  min_stopword_ratio: null
  ban_ellipsis_ending: false
  max_mean_word_length: null
  max_lines_with_ellipsis_ratio: null
  repair_encoding: false
  redact: []
dedup:
  exact: false
  threshold: null
