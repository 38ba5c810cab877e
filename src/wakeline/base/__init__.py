"""What every layer shares: errors, progress, compilation, threads and safe output."""
