"""A person's word on a failure or a test. The terminal and the page both end in `revision`."""
