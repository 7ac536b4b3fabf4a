# For retrieval corpora: exact and near dedup, with every text left as it is.
extends: keep-all
dedup:
  exact: true
  threshold: 0.8
