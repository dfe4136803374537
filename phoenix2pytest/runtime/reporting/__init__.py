"""What a run tells its reader: each test's outcome, the failure reports and the summary."""
