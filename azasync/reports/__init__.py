"""What a run or a net has learnt, as numbers and pictures."""
