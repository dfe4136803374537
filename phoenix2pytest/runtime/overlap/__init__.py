"""`--p2p-concurrency`: overlap the waiting, while pytest still takes its tests one by one.

The body of a *plain* test (`plain`) can do nothing but ask and check, so it may run on any thread
and before its turn (`samplers`). In its turn, pytest is handed what happened (`plugin`). No reply
is ever matched to a question: each body asks for itself.
"""
