"""`forestlab run`: plan the jobs, drop the finished ones, run the rest and record what happened."""
