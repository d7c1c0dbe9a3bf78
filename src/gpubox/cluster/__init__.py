"""Images as SIF files, and jobs that run them under Slurm or LSF."""
