# The nine basic rules, English only, repair and redaction, exact and near dedup: every setting's default.
