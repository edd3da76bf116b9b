"""What an analyst does with a fit: score it, diagnose it, check it and compare it."""
