# These need the frameworks, and test_frameworks.py runs them in an environment that has those.
collect_ignore = ["frameworks"]
