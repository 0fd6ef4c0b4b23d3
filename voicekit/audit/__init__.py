"""What a recorded agent did, from calls with no labels."""
