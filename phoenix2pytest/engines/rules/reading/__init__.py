"""How the rules read the note and the question. Nothing here concludes anything."""
