"""A net of the user's own: any torch module from planes to logits and a value."""
