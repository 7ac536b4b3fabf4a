"""Raw crawls in, a filtered, deduplicated, source-weighted training mix out."""
