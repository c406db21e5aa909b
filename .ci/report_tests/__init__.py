"""The tests that .ci/report runs, and what they share with .ci/report-benchmark."""
