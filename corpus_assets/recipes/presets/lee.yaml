# Lee et al. 2021, "Deduplicating Training Data Makes Language Models Better". It has no quality rules.
extends: dedup-only
dedup:
  linkage: transitive
  substring_length: 50 # terms, where the paper counts BPE tokens
