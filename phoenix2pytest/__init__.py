"""Turn failures labelled in Arize Phoenix into pytest tests that are proven to catch them."""
