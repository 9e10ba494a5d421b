"""Using a net: searching positions, playing matches, and measuring strength."""
