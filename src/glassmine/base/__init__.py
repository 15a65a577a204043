"""What every layer needs: refusals, notices, threads, kernels, files and number formats."""
