"""Who can play a match: nets, outside engines and the baselines."""
