"""From files as people have them to raw shards."""
