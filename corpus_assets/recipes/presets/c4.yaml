# Raffel et al. 2020, "Exploring the Limits of Transfer Learning with a Unified Text-to-Text Transformer",
# and c4_utils.py in TensorFlow Datasets.
extends: keep-all
filter:
  languages: [en]
  min_language_score: 0.5 # in place of langdetect's 0.99
  # Lines
  max_line_word_length: 1000
  remove_citations: true
  drop_unfinished_lines: true
  min_line_words: 5
  drop_javascript_lines: true
  drop_policy_lines: true
  # Pages
  ban_lorem_ipsum: true
  ban_curly_bracket: true
  min_sentences: 3
  max_characters: 190000
  blocked_words: [] # name a copy of the LDNOOBW list here
dedup:
  exact: true
  sentence_span: 3
