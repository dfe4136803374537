"""How the checks and the rules read prose: words, values and denials."""
