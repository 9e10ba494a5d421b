"""The residual net of the AlphaZero paper."""
