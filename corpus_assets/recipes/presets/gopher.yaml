# Rae et al. 2021, "Scaling Language Models: Methods, Analysis & Insights from Training Gopher".
extends: keep-all
filter:
  languages: [en]
  # Quality
  min_words: 50
  max_words: 100000
  min_mean_word_length: 3
  max_mean_word_length: 10
  max_hash_ratio: 0.1
  max_ellipsis_ratio: 0.1
  max_bullet_line_ratio: 0.9
  max_lines_with_ellipsis_ratio: 0.3
  min_alphabetic_ratio: 0.8
  min_gopher_stopwords: 2
  # Repetition
  max_duplicate_line_ratio: 0.30
  max_duplicate_paragraph_ratio: 0.30
  max_duplicate_line_char_ratio: 0.20
  max_duplicate_paragraph_char_ratio: 0.20
  max_top_2gram_ratio: 0.20
  max_top_3gram_ratio: 0.18
  max_top_4gram_ratio: 0.16
  max_duplicate_5gram_ratio: 0.15
  max_duplicate_6gram_ratio: 0.14
  max_duplicate_7gram_ratio: 0.13
  max_duplicate_8gram_ratio: 0.12
  max_duplicate_9gram_ratio: 0.11
  max_duplicate_10gram_ratio: 0.10
dedup:
  exact: true
  threshold: 0.8
  shingle_size: 13
