"""Self-play on every core: shards that play rounds, and the pool that keeps them alive."""
