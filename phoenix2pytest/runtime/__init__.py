"""The half that a user's pytest loads. It never imports the generator."""
