"""The judge: a model that has seen a recorded failure, and says whether it is back."""
